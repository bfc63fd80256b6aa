/* The other ranks of this job on this node, as /proc shows them. */
#ifndef ORIEL_BINDINGS_SIBLINGS_H
#define ORIEL_BINDINGS_SIBLINGS_H

typedef void oriel_outsider_fn(void *context, int job_rank, const char *why);

/* Reports each rank that has loaded an MPI and is certain not to use Oriel. A rank that can't be
 * inspected is not reported. */
void oriel_siblings_find_outsiders(oriel_outsider_fn *report, void *context);

/* The number of ranks that the launcher started, or -1 if it does not say. */
int oriel_siblings_job_size(void);

#endif
