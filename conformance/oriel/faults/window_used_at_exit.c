/* A program may finalize from an atexit handler that it registered before its first window. Rank 0
 * waits there while the others still read its private memory. */
#include "window.h"

#include <stdlib.h>

static MPI_Win win;
static int64_t cell = 17;

static void finish(void)
{
    meet(MPI_COMM_WORLD);
    MPI_Win_free(&win);
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    CHECK_EQ(atexit(finish), 0);
    MPI_Win_create(&cell, CELL, CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    for (int round = 0; world_rank != 0 && round < 20; round++) {
        int64_t got = 0;
        linger();
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Get(&got, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, win);
        MPI_Win_unlock(0, win);
        CHECK_EQ(got, cell);
    }
    return check_local_status();
}
