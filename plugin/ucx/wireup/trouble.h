/* The job warns once that the mapped route is refused. Ranks compare notes when they meet. */
#ifndef ORIEL_UCX_WIREUP_TROUBLE_H
#define ORIEL_UCX_WIREUP_TROUBLE_H

#include <stdint.h>

/* A neighbour's memory could not be mapped, for a reason that lasts. */
void oriel_trouble_add(const char *cause);

/* This rank's note. The maximum of all says whether the job has been told, and if not, which is the
 * lowest rank with a cause to tell. */
int64_t oriel_trouble_note(int rank);
void oriel_trouble_compare(int64_t highest, int rank);

#endif
