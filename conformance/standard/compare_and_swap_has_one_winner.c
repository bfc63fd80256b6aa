/* MPI-5.0 12.3.4, "Accumulate Functions": of concurrent compare-and-swaps against the same value
 * exactly one succeeds, and the others see what it wrote. */
#include "window.h"

enum { CELLS = 32 };

static void race_for_cells(window_t *w)
{
    int64_t vacant = 0, mine = w->rank + 1, old[CELLS], winner[CELLS], wins = 0;
    epoch_open(w, 0);
    for (int i = 0; i < CELLS; i++)
        MPI_Compare_and_swap(&mine, &vacant, &old[i], MPI_INT64_T, 0, cell_at(w, 0, i), w->win);
    epoch_close(w, 0);
    epoch_open(w, 0);
    MPI_Get(winner, CELLS, MPI_INT64_T, 0, cell_at(w, 0, 0), CELLS, MPI_INT64_T, w->win);
    epoch_close(w, 0);
    for (int i = 0; i < CELLS; i++) {
        CHECK_EQ(old[i], winner[i] == mine ? vacant : winner[i]);
        wins += old[i] == vacant;
    }
    CHECK_EQ(sum_over(w->comm, wins), CELLS);
}

static void rule(void)
{
    on_every_window_and_epoch(CELLS * CELL, race_for_cells);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
