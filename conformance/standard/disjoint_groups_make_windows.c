/* MPI-5.0 12.2.1, "Window Creation": creation is collective over its communicator alone, so
 * disjoint and overlapping groups make windows at the same time and in different numbers. */
#include "window.h"

enum { ROUNDS = 10 };

static void pass_round(MPI_Comm comm, int64_t value)
{
    int rank, size;
    int64_t *cell;
    MPI_Win win;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Win_allocate(8 * CELL, CELL, MPI_INFO_NULL, comm, &cell, &win);
    *cell = -1;
    MPI_Win_fence(0, win);
    MPI_Put(&value, 1, MPI_INT64_T, (rank + 1) % size, 0, 1, MPI_INT64_T, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(*cell, value);
    MPI_Win_free(&win);
}

static void rule(void)
{
    const int colours[] = {world_rank % 2, world_rank / 2};
    for (int i = 0; i < COUNT_OF(colours); i++) {
        MPI_Comm part;
        MPI_Comm_split(MPI_COMM_WORLD, colours[i], 0, &part);
        for (int round = 0; round < ROUNDS + 3 * colours[i]; round++)
            pass_round(part, 1000 * colours[i] + round);
        MPI_Comm_free(&part);
    }
    pass_round(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
