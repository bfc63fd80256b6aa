#include "unknown_mpi.h"

#include <stdio.h>

#pragma GCC visibility push(default)
int PMPI_Init(int *argc, char ***argv) __attribute__((alias("MPI_Init")));
int PMPI_Finalize(void) __attribute__((alias("MPI_Finalize")));
int PMPI_Win_create_dynamic(short, short, short *) __attribute__((alias("MPI_Win_create_dynamic")));
#pragma GCC visibility pop

int MPI_Init(int *argc, char ***argv)
{
    return argc == NULL || argv == NULL;
}

int MPI_Finalize(void)
{
    return 0;
}

int MPI_Win_create_dynamic(short info, short comm, short *win)
{
    puts("the stranger made a window");
    *win = (short)(info + comm);
    return 0;
}
