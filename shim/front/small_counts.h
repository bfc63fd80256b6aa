/* Stand-ins for the routines with large counts, for a host that lacks them and has no bindings.
 * mpi4py calls any routine that it can link, and liboriel.so exports these. */
#ifndef ORIEL_FRONT_SMALL_COUNTS_H
#define ORIEL_FRONT_SMALL_COUNTS_H

/* A function that passes a call of `name`, such as MPI_Put_c, to MPI_Put; or NULL. */
void *oriel_small_counts_find(const char *name);

#endif
