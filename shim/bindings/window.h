/* The large-count window routines, for narrow.c. */
#ifndef ORIEL_BINDINGS_WINDOW_H
#define ORIEL_BINDINGS_WINDOW_H

#include "abi.h"

ORIEL_EXPORT int oriel_MPI_Win_create_c(void *base, MPI_Aint size, MPI_Aint disp_unit,
                                        MPI_Info info, MPI_Comm comm, MPI_Win *handle);
ORIEL_EXPORT int oriel_MPI_Win_allocate_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info,
                                          MPI_Comm comm, void *baseptr, MPI_Win *handle);
ORIEL_EXPORT int oriel_MPI_Win_allocate_shared_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info,
                                                 MPI_Comm comm, void *baseptr, MPI_Win *handle);

#endif
