/* A make-believe MPI with an ABI of its own. */
#ifndef CONFORMANCE_HOSTS_UNKNOWN_MPI_H
#define CONFORMANCE_HOSTS_UNKNOWN_MPI_H

#pragma GCC visibility push(default)
int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Win_create_dynamic(short info, short comm, short *win);
#pragma GCC visibility pop

#endif
