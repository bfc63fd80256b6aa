/* MPI-5.0 12.2.1, "Window Creation": a rank may expose no memory. It is still an origin, and a
 * valid target for a lock and for a put of no elements. */
#include "window.h"

static void count_on_owner(MPI_Win win, int64_t *counter, int owner)
{
    int64_t one = 1, old = -1;
    MPI_Win_lock_all(0, win);
    if (counter != NULL)
        *counter = 10;
    MPI_Win_sync(win);
    meet(MPI_COMM_WORLD);
    MPI_Put(&one, 0, MPI_INT64_T, (owner + 1) % world_size, 0, 0, MPI_INT64_T, win);
    MPI_Fetch_and_op(&one, &old, MPI_INT64_T, owner, 0, MPI_SUM, win);
    MPI_Win_flush_all(win);
    meet(MPI_COMM_WORLD);
    MPI_Win_sync(win);
    CHECK(old >= 10 && old < 10 + world_size);
    if (counter != NULL)
        CHECK_EQ(*counter, 10 + world_size);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void rule(void)
{
    MPI_Win win;
    for (int owner = 0; owner < world_size && owner < 2; owner++) {
        MPI_Aint bytes = world_rank == owner ? 8 * CELL : 0;
        int64_t *counter = NULL;
        if (bytes > 0)
            MPI_Alloc_mem(bytes, MPI_INFO_NULL, &counter);
        MPI_Win_create(counter, bytes, CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        count_on_owner(win, counter, owner);
        if (bytes > 0)
            MPI_Free_mem(counter);
        MPI_Win_allocate(bytes, CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &win);
        count_on_owner(win, bytes > 0 ? counter : NULL, owner);
    }
    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK_OK(MPI_Win_fence(0, win));
    CHECK_OK(MPI_Win_free(&win));
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
