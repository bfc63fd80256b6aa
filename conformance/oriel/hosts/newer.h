/* Routines that Oriel serves on every host, declared for hosts whose mpi.h is older than they are.
 * They are weak so that such a host can link the program; mpi4py imports them the same way. */
#ifndef CONFORMANCE_HOSTS_NEWER_H
#define CONFORMANCE_HOSTS_NEWER_H

#include <mpi.h>

#if MPI_VERSION < 4
int MPI_Win_create_c(void *, MPI_Aint, MPI_Aint, MPI_Info, MPI_Comm, MPI_Win *);
int MPI_Win_allocate_c(MPI_Aint, MPI_Aint, MPI_Info, MPI_Comm, void *, MPI_Win *);
int MPI_Win_allocate_shared_c(MPI_Aint, MPI_Aint, MPI_Info, MPI_Comm, void *, MPI_Win *);
int MPI_Win_shared_query_c(MPI_Win, int, MPI_Aint *, MPI_Aint *, void *);

#define BUFFER void *, MPI_Count, MPI_Datatype
#define TARGET int, MPI_Aint, MPI_Count, MPI_Datatype
int MPI_Put_c(const BUFFER, TARGET, MPI_Win);
int MPI_Get_c(BUFFER, TARGET, MPI_Win);
int MPI_Accumulate_c(const BUFFER, TARGET, MPI_Op, MPI_Win);
int MPI_Get_accumulate_c(const BUFFER, BUFFER, TARGET, MPI_Op, MPI_Win);
int MPI_Rput_c(const BUFFER, TARGET, MPI_Win, MPI_Request *);
int MPI_Rget_c(BUFFER, TARGET, MPI_Win, MPI_Request *);
int MPI_Raccumulate_c(const BUFFER, TARGET, MPI_Op, MPI_Win, MPI_Request *);
int MPI_Rget_accumulate_c(const BUFFER, BUFFER, TARGET, MPI_Op, MPI_Win, MPI_Request *);
#undef BUFFER
#undef TARGET

#pragma weak MPI_Win_create_c
#pragma weak MPI_Win_allocate_c
#pragma weak MPI_Win_allocate_shared_c
#pragma weak MPI_Win_shared_query_c
#pragma weak MPI_Put_c
#pragma weak MPI_Get_c
#pragma weak MPI_Accumulate_c
#pragma weak MPI_Get_accumulate_c
#pragma weak MPI_Rput_c
#pragma weak MPI_Rget_c
#pragma weak MPI_Raccumulate_c
#pragma weak MPI_Rget_accumulate_c
#endif

#if MPI_VERSION < 5
int MPI_Win_toint(MPI_Win);
MPI_Win MPI_Win_fromint(int);
#endif
#pragma weak MPI_Win_toint
#pragma weak MPI_Win_fromint

#endif
