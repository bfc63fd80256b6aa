/* A job that finalizes with windows, regions and memory still in use ends cleanly. */
#include "window.h"

static void rule(void)
{
    static int64_t own[2];
    int next = (world_rank + 1) % world_size;
    int64_t *cells[3] = {own}, *region, sent = 5;
    MPI_Win windows[4];
    MPI_Win_create(own, sizeof own, CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &windows[0]);
    MPI_Win_allocate(sizeof own, CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &cells[1], &windows[1]);
    MPI_Win_allocate_shared(sizeof own, CELL, MPI_INFO_NULL, node_comm(), &cells[2], &windows[2]);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &windows[3]);
    MPI_Alloc_mem(1 << 20, MPI_INFO_NULL, &region);
    MPI_Win_attach(windows[3], region, 1 << 20);
    for (int i = 0; i < 2; i++) {
        *cells[i] = 0;
        MPI_Win_fence(0, windows[i]);
        MPI_Put(&sent, 1, MPI_INT64_T, next, 0, 1, MPI_INT64_T, windows[i]);
        MPI_Win_fence(0, windows[i]);
        CHECK_EQ(*cells[i], sent);
    }
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
