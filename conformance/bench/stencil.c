/* A five-point stencil whose whole grid is the window, which is the worst case for --check: every
 * load and store is of watched memory. Ranks put their edge rows to their neighbours between
 * fences.
 *
 *   stencil SIDE STEPS     each rank has SIDE by SIDE cells */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void relax(double *restrict to, const double *restrict from, long side)
{
    for (long row = 1; row <= side; row++) {
        for (long at = row * side + 1; at < (row + 1) * side - 1; at++)
            to[at] = (from[at - side] + from[at - 1] + from[at + 1] + from[at + side]) / 4;
    }
}

int main(int argc, char **argv)
{
    int rank, size;
    double *grids;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int side = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    long steps = argc == 3 ? strtol(argv[2], NULL, 10) : 0, cells = (side + 2L) * side;
    if (side < 3 || steps < 1) {
        fputs("usage: stencil SIDE STEPS\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Win_allocate(2 * cells * (long)sizeof *grids, sizeof *grids, MPI_INFO_NULL, MPI_COMM_WORLD,
                     &grids, &win);
    double start = MPI_Wtime();
    for (long at = 0; at < 2 * cells; at++)
        grids[at] = (double)(at % 7);
    for (long step = 0; step < steps; step++) {
        long from = step % 2 * cells;
        MPI_Win_fence(0, win);
        MPI_Put(grids + from + side, side, MPI_DOUBLE, (rank + size - 1) % size,
                from + cells - side, side, MPI_DOUBLE, win);
        MPI_Put(grids + from + cells - 2L * side, side, MPI_DOUBLE, (rank + 1) % size, from, side,
                MPI_DOUBLE, win);
        MPI_Win_fence(0, win);
        relax(grids + cells - from, grids + from, side);
    }
    MPI_Win_fence(0, win);
    if (rank == 0)
        printf("seconds %g\n", MPI_Wtime() - start);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
