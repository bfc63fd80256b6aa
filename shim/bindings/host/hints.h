/* An MPI_Info as a device's hints. */
#ifndef ORIEL_BINDINGS_HINTS_H
#define ORIEL_BINDINGS_HINTS_H

#include "abi.h"

/* Copies `info`, which may be MPI_INFO_NULL. A failure is described and leaves no hints. */
oriel_status_t oriel_hints_read(MPI_Info info, oriel_hints_t *hints);
void oriel_hints_free(oriel_hints_t hints);

#endif
