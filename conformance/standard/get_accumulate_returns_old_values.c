/* MPI-5.0 12.3.4, "Accumulate Functions": MPI_Get_accumulate returns the elements as they were
 * before its own update. */
#include "window.h"

enum { CELLS = 6000 };

static void add_and_fetch(window_t *w)
{
    static int64_t added[CELLS], old[CELLS];
    for (int i = 0; i < CELLS; i++) {
        w->cells[i] = 10 * i + w->rank;
        added[i] = -i;
        old[i] = -1;
    }
    epoch_open(w, w->next);
    MPI_Get_accumulate(added, CELLS, MPI_INT64_T, old, CELLS, MPI_INT64_T, w->next,
                       cell_at(w, w->next, 0), CELLS, MPI_INT64_T, MPI_SUM, w->win);
    epoch_close(w, w->next);
    for (int i = 0; i < CELLS; i++) {
        CHECK_EQ(old[i], 10 * i + w->next);
        CHECK_EQ(w->cells[i], 9 * i + w->rank);
    }
}

static void rule(void)
{
    on_every_window_and_epoch(CELLS * CELL, add_and_fetch);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
