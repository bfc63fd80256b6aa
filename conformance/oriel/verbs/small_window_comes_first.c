/* Two ranks make a window of their own before all ranks make one. The size of a rank's first window
 * must not decide which of UCX's transports it uses, or the ranks cannot connect. With three ranks,
 * UCX_RC_MAX_NUM_EPS=2 puts the limit between the two sizes. */
#include "counters.h"

static void count_ranks(MPI_Comm comm)
{
    int size;
    int64_t *cell, one = 1;
    MPI_Win win;
    MPI_Comm_size(comm, &size);
    CHECK_OK(MPI_Win_allocate(CELL, CELL, MPI_INFO_NULL, comm, &cell, &win));
    require_oriel(win);
    *cell = 0;
    MPI_Win_fence(0, win);
    for (int target = 0; target < size; target++)
        MPI_Accumulate(&one, 1, MPI_INT64_T, target, 0, 1, MPI_INT64_T, MPI_SUM, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(*cell, size);
    MPI_Win_free(&win);
}

static void rule(void)
{
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank < 2 ? 0 : MPI_UNDEFINED, world_rank, &pair);
    if (pair != MPI_COMM_NULL) {
        count_ranks(pair);
        MPI_Comm_free(&pair);
    }
    count_ranks(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
