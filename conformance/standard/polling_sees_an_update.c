/* MPI-5.0 12.7, "Semantics and Correctness": a rank that polls a flag in its own window with
 * atomic reads sees it change, and after MPI_Win_sync its loads see what was flushed before. */
#include "window.h"

#include <sched.h>

enum { FLAG, DATA, LAPS = 5 };

static void pass_token(window_t *w)
{
    MPI_Win_lock_all(0, w->win);
    for (int64_t lap = 1; lap <= LAPS; lap++) {
        int64_t awaited = w->rank == 0 ? lap - 1 : lap, data = 7 * lap;
        while (fetch_cell(w, MPI_NO_OP, 0, w->rank, FLAG) != awaited)
            sched_yield();
        MPI_Win_sync(w->win);
        CHECK_EQ(w->cells[DATA], 7 * awaited);
        put_cell(w, &data, w->next, DATA);
        MPI_Win_flush(w->next, w->win);
        CHECK_EQ(fetch_cell(w, MPI_REPLACE, lap, w->next, FLAG), lap - 1);
    }
    MPI_Win_unlock_all(w->win);
}

static void rule(void)
{
    on_every_window(2 * CELL, pass_token);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
