/* Beyond MPI-5.0 12.7.1, which covers one operation at a time: sums, compare-and-swap loops and
 * bitwise operations may all race on one element. */
#include "window.h"

enum { ROUNDS = 300, STEP = 2, LOW_BIT = 1 };

static void add_by_swapping(window_t *w)
{
    for (int64_t guess = 0, old = -1;; guess = old) {
        int64_t sum = guess + STEP;
        MPI_Compare_and_swap(&sum, &guess, &old, MPI_INT64_T, 0, cell_at(w, 0, 0), w->win);
        MPI_Win_flush(0, w->win);
        if (old == guess)
            return;
    }
}

static void add_in_three_ways(window_t *w)
{
    const int64_t step = STEP;
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, 0);
    for (int round = 0; round < ROUNDS; round++) {
        add_to_cell(w, &step, 0, 0);
        fetch_cell(w, MPI_BXOR, LOW_BIT, 0, 0);
        add_by_swapping(w);
    }
    epoch_close(w, 0);
    CHECK_EQ(w->cells[0], w->rank == 0 ? 2 * STEP * ROUNDS * w->size : 0);
}

static void rule(void)
{
    on_main_windows(2 * CELL, add_in_three_ways);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
