/* MPI-5.0 12.6.2, "Error Classes": a shared window over ranks that share no memory gives
 * MPI_ERR_RMA_SHARED on each. On one node the same call succeeds. */
#include "window.h"

static void rule(void)
{
    int neighbours;
    void *base;
    MPI_Win win;
    MPI_Comm_size(node_comm(), &neighbours);
    return_errors();
    int code = MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    CHECK_CLASS(code, neighbours == world_size ? MPI_SUCCESS : MPI_ERR_RMA_SHARED);
    if (code == MPI_SUCCESS)
        MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
