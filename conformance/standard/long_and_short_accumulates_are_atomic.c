/* MPI-5.0 12.7.1, "Atomicity": long accumulates and fetch-and-adds with the same type and
 * operation may race on one element, and no update is lost. */
#include "window.h"

#include <sched.h>

enum { CELLS = 4200, HOT = 2048, ROUNDS = 60 };

static void race_on_one_cell(window_t *w)
{
    static int64_t ones[CELLS];
    int64_t adds = 0, seen = -1;
    MPI_Request finished;
    for (int i = 0; i < CELLS; i++)
        ones[i] = 1;
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; w->rank % 2 == 1 && round < ROUNDS; round++) {
        MPI_Accumulate(ones, CELLS, MPI_INT64_T, 0, cell_at(w, 0, 0), CELLS, MPI_INT64_T, MPI_SUM,
                       w->win);
        MPI_Win_flush(0, w->win);
    }
    MPI_Ibarrier(w->comm, &finished);
    for (int done = 0; w->rank % 2 == 0 && !done;) {
        int64_t old = fetch_cell(w, MPI_SUM, 1, 0, HOT);
        CHECK(old > seen);
        seen = old;
        MPI_Test(&finished, &done, MPI_STATUS_IGNORE);
        if (++adds % 256 == 0)
            sched_yield();
    }
    await(&finished);
    MPI_Win_unlock_all(w->win);
    adds = sum_over(w->comm, adds);
    window_settle(w);
    for (int i = 0; w->rank == 0 && i < CELLS; i++)
        CHECK_EQ(w->cells[i], ROUNDS * (w->size / 2) + (i == HOT ? adds : 0));
}

static void rule(void)
{
    on_every_window(CELLS * CELL, race_on_one_cell);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
