/* MPI-5.0 12.3.4, "Accumulate Functions": accumulates from many origins, the target among them,
 * all take effect on the same elements. */
#include "window.h"

enum { CELLS = 5000, REPEATS = 3 };

static void sum_into_first(window_t *w)
{
    static int64_t mine[CELLS];
    for (int i = 0; i < CELLS; i++)
        mine[i] = (int64_t)(w->rank + 1) * i;
    epoch_open(w, 0);
    for (int i = 0; i < REPEATS; i++)
        MPI_Accumulate(mine, CELLS, MPI_INT64_T, 0, cell_at(w, 0, 0), CELLS, MPI_INT64_T, MPI_SUM,
                       w->win);
    epoch_close(w, 0);
    int64_t factor = w->rank == 0 ? REPEATS * w->size * (w->size + 1) / 2 : 0;
    for (int i = 0; i < CELLS; i++)
        CHECK_EQ(w->cells[i], factor * i);
}

static void rule(void)
{
    on_every_window_and_epoch(CELLS * CELL, sum_into_first);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
