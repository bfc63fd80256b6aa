/* MPI-5.0 11.6, "MPI and Threads": threads may make, use and free windows at once, each on a
 * communicator of its own. */
#include "window.h"
#include "workers.h"

enum { THREADS = 3, ROUNDS = 8 };
static MPI_Comm comms[THREADS];

static void cycle(const window_t *unused, int thread)
{
    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t *cell, sent = 100 * thread + round;
        MPI_Win win;
        MPI_Alloc_mem(8 * CELL, MPI_INFO_NULL, &cell);
        *cell = -1;
        MPI_Win_create(cell, 8 * CELL, CELL, MPI_INFO_NULL, comms[thread], &win);
        MPI_Win_fence(0, win);
        MPI_Put(&sent, 1, MPI_INT64_T, (world_rank + 1) % world_size, 0, 1, MPI_INT64_T, win);
        MPI_Win_fence(0, win);
        CHECK_EQ(*cell, sent);
        MPI_Win_free(&win);
        MPI_Free_mem(cell);
    }
}

static void rule(void)
{
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    in_threads(THREADS, NULL, cycle);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

int main(int argc, char **argv)
{
    return check_run_threaded(argc, argv, rule);
}
