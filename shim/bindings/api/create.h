/* The large-count constructors, which absent_routines.c calls too. */
#ifndef ORIEL_BINDINGS_CREATE_H
#define ORIEL_BINDINGS_CREATE_H

#include "host/abi.h"

ORIEL_EXPORT int oriel_MPI_Win_create_c(void *base, MPI_Aint size, MPI_Aint disp_unit,
                                        MPI_Info info, MPI_Comm comm, MPI_Win *handle);
ORIEL_EXPORT int oriel_MPI_Win_allocate_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info,
                                          MPI_Comm comm, void *baseptr, MPI_Win *handle);
ORIEL_EXPORT int oriel_MPI_Win_allocate_shared_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info,
                                                 MPI_Comm comm, void *baseptr, MPI_Win *handle);

#endif
