/* MPI-5.0 11.6, "MPI and Threads", and 12.5.3, "Lock": threads may open and close epochs on one
 * window at once, each for a target of its own. */
#include "window.h"
#include "workers.h"

enum { ROUNDS = 30, MAX_THREADS = 8 };

static void increment(const window_t *w, int target)
{
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        int64_t value = read_cell(w, target, 0) + 1;
        put_cell(w, &value, target, 0);
        MPI_Win_unlock(target, w->win);
    }
}

static void increment_in_threads(window_t *w)
{
    in_threads(w->size < MAX_THREADS ? w->size : MAX_THREADS, w, increment);
    window_settle(w);
    CHECK_EQ(w->cells[0], w->rank < MAX_THREADS ? ROUNDS * w->size : 0);
}

static void rule(void)
{
    on_main_windows(2 * CELL, increment_in_threads);
}

int main(int argc, char **argv)
{
    return check_run_threaded(argc, argv, rule);
}
