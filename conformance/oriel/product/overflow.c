/* overflow [past]: puts into a neighbour's window. With an argument, it then writes past the end of
 * a block from malloc, which a memory checker must report. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef OWN_DEFAULTS
const char *__asan_default_options(void)
{
    return "detect_leaks=0:exitcode=43";
}
#endif

int main(int argc, char **argv)
{
    int rank, ranks, sent = 7;
    int *word = calloc(1, sizeof *word);
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Win_create(word, sizeof *word, sizeof *word, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&sent, 1, MPI_INT, (rank + 1) % ranks, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    printf("received %d\n", *word);
    fflush(stdout);
    MPI_Finalize();
    ((volatile int *)word)[argc - 1] = 0; /* the overflow */
    free(word);
    return 0;
}
