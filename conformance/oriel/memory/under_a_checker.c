/* Run under AddressSanitizer or valgrind. With no argument the program is right, although it reads
 * bytes that only its neighbour has written. With one, it makes that mistake. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 15, BYTES = COUNT * sizeof(int) };

static void mistake(volatile int *cell)
{
    *cell = 1;
}

static int receive(int *memory, int rank)
{
    int *zeros = calloc(COUNT, sizeof(int)), sum = 0;
    MPI_Win win;
    MPI_Win_create(memory, BYTES, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Put(zeros, COUNT, MPI_INT, 1 - rank, 0, COUNT, MPI_INT, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < COUNT; i++)
        sum |= memory[i];
    MPI_Win_free(&win);
    free(zeros);
    return sum;
}

int main(int argc, char **argv)
{
    int rank, *block, *usual = malloc(BYTES);
    const char *kind = argc > 1 ? argv[1] : "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &block);
    if (strcmp(kind, "overflow") == 0)
        mistake(block + COUNT);
    if (*kind == '\0' && receive(block, rank) == 0 && receive(usual, rank) == 0 && rank == 0)
        puts("ok");
    MPI_Free_mem(block);
    if (strcmp(kind, "freed") == 0)
        mistake(block);
    free(usual);
    return MPI_Finalize();
}
