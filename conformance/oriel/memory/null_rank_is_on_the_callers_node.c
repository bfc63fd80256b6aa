/* MPI-5.0 12.2.3: MPI_Win_shared_query with MPI_PROC_NULL describes the lowest rank that has memory
 * in the caller's shared memory domain. */
#include "window.h"

/* Every rank but `empty` has memory, of a size that tells which rank it is. */
static void query_without(int empty)
{
    int mine = world_rank == empty ? world_size : world_rank, lowest, unit;
    void *base;
    MPI_Aint size = -1;
    MPI_Win win;
    check_case("rank %d has no memory", empty);
    MPI_Allreduce(&mine, &lowest, 1, MPI_INT, MPI_MIN, node_comm());
    MPI_Win_allocate(world_rank == empty ? 0 : 100 + world_rank, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                     &base, &win);
    CHECK_OK(MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &base));
    CHECK_EQ(size, lowest == world_size ? 0 : 100 + lowest);
    MPI_Win_free(&win);
}

static void rule(void)
{
    for (int empty = -1; empty < world_size; empty++)
        query_without(empty);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
