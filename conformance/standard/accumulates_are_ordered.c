/* MPI-5.0 12.7.2, "Ordering": by default one origin's accumulates reach an element in the order
 * of their calls, so a short one never overtakes a long one. */
#include "window.h"

enum { CELLS = 9000, LAST = CELLS - 1, ROUNDS = 3 };

static void overwrite_in_order(window_t *w)
{
    static int64_t rows[ROUNDS][CELLS], long_read[CELLS];
    int64_t singles[ROUNDS], before[ROUNDS], after[ROUNDS], final = -5, replaced;
    MPI_Aint first = cell_at(w, w->next, 0), last = cell_at(w, w->next, LAST);
    epoch_open(w, w->next);
    for (int i = 0; i < ROUNDS; i++) {
        rows[i][LAST] = 10 + i;
        singles[i] = 20 + i;
        MPI_Accumulate(rows[i], CELLS, MPI_INT64_T, w->next, first, CELLS, MPI_INT64_T, MPI_REPLACE,
                       w->win);
        MPI_Fetch_and_op(NULL, &before[i], MPI_INT64_T, w->next, last, MPI_NO_OP, w->win);
        MPI_Accumulate(&singles[i], 1, MPI_INT64_T, w->next, last, 1, MPI_INT64_T, MPI_REPLACE,
                       w->win);
        MPI_Fetch_and_op(NULL, &after[i], MPI_INT64_T, w->next, last, MPI_NO_OP, w->win);
    }
    MPI_Get_accumulate(NULL, 0, MPI_INT64_T, long_read, CELLS, MPI_INT64_T, w->next, first, CELLS,
                       MPI_INT64_T, MPI_NO_OP, w->win);
    MPI_Fetch_and_op(&final, &replaced, MPI_INT64_T, w->next, last, MPI_REPLACE, w->win);
    epoch_close(w, w->next);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK_EQ(before[i], 10 + i);
        CHECK_EQ(after[i], 20 + i);
    }
    CHECK_EQ(long_read[LAST], singles[ROUNDS - 1]);
    CHECK_EQ(replaced, singles[ROUNDS - 1]);
    CHECK_EQ(w->cells[LAST], final);
}

static void rule(void)
{
    on_every_window_and_epoch(CELLS * CELL, overwrite_in_order);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
