/* transfers sizes|alignments: a put or get and its flush, on two ranks, in plain MPI. Prints
 * "NAME NANOSECONDS" lines, or exits 1 on wrong data.
 *
 *   sizes        from 8 bytes to 1 MiB, on private memory: where one route overtakes another
 *   alignments   256 KiB on an allocated window, at every 8th relative alignment within a page */
#include "timing.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { ORIGIN, TARGET, PAGE = 4096, LONGEST = 1 << 20, ALIGNED = 256 << 10 };

static MPI_Win win;
static char *local;
static bool wrong;

static double time_transfers(bool is_put, int bytes, int offset, int steps)
{
    double seconds[BATCHES];
    memset(local, is_put ? 'p' : 0, (size_t)bytes);
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int step = 0; step < steps; step++) {
            if (is_put)
                MPI_Put(local, bytes, MPI_BYTE, TARGET, offset, bytes, MPI_BYTE, win);
            else
                MPI_Get(local, bytes, MPI_BYTE, TARGET, offset, bytes, MPI_BYTE, win);
            MPI_Win_flush(TARGET, win);
        }
        seconds[batch] = (now() - start) / steps;
    }
    wrong |= local[0] != 'p' || local[bytes - 1] != 'p';
    return median(seconds) * 1e9;
}

static void study_sizes(void)
{
    static const int sizes[] = {8, 1024, 4096, 8192, 32768, 131072, LONGEST};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        int steps = sizes[i] > 32768 ? 10 : 100;
        printf("put-%07d\t%.0f\n", sizes[i], time_transfers(true, sizes[i], 0, steps));
        printf("get-%07d\t%.0f\n", sizes[i], time_transfers(false, sizes[i], 0, steps));
    }
}

static void study_alignments(void)
{
    enum { COUNT = PAGE / 8 };
    double puts[COUNT];
    for (int i = 0; i < COUNT; i++)
        puts[i] = time_transfers(true, ALIGNED, 8 * i, 4);
    qsort(puts, COUNT, sizeof *puts, by_value);
    printf("fastest\t%.0f\nmedian\t%.0f\nslowest\t%.0f\n", puts[0], puts[COUNT / 2],
           puts[COUNT - 1]);
}

int main(int argc, char **argv)
{
    static char private_memory[LONGEST];
    int rank;
    void *base;
    bool by_size = argc < 2 || strcmp(argv[1], "alignments") != 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    local = aligned_alloc(PAGE, LONGEST);
    if (by_size)
        MPI_Win_create(private_memory, LONGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else
        MPI_Win_allocate(LONGEST, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    if (rank == ORIGIN) {
        MPI_Win_lock_all(0, win);
        (by_size ? study_sizes : study_alignments)();
        MPI_Win_unlock_all(win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&win);
    free(local);
    MPI_Finalize();
    return wrong;
}
