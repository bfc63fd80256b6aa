/* Beyond the standard, which lets resources run out: 10,000 windows live at once, each works, and
 * they are freed out of order. */
#include "window.h"

enum { WINDOWS = 10000, COPRIME = 7919 };

static void rule(void)
{
    static MPI_Win windows[WINDOWS];
    static int64_t own[WINDOWS][2], *cells[WINDOWS];
    int next = (world_rank + 1) % world_size;
    for (int i = 0; i < WINDOWS; i++) {
        cells[i] = own[i];
        if (i % 2 == 0)
            MPI_Win_allocate(sizeof own[i], CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &cells[i],
                             &windows[i]);
        else
            MPI_Win_create(own[i], sizeof own[i], CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &windows[i]);
    }
    for (int64_t i = 0; i < WINDOWS; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, windows[i]);
        MPI_Put(&i, 1, MPI_INT64_T, next, 0, 1, MPI_INT64_T, windows[i]);
        MPI_Win_unlock(next, windows[i]);
    }
    meet(MPI_COMM_WORLD);
    for (int turn = 0; turn < WINDOWS; turn++) {
        int i = turn * COPRIME % WINDOWS;
        MPI_Win_lock(MPI_LOCK_SHARED, world_rank, 0, windows[i]);
        CHECK_EQ(*cells[i], i);
        MPI_Win_unlock(world_rank, windows[i]);
        MPI_Win_free(&windows[i]);
    }
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
