/* MPI-5.0 12.3.4, "Accumulate Functions": with MPI_NO_OP the origin's address, count and datatype
 * are ignored, and the target does not change. */
#include "window.h"

static void fetch_only(window_t *w)
{
    int64_t got[3] = {0};
    MPI_Aint at = cell_at(w, w->next, 1);
    w->cells[1] = 40 + w->rank;
    epoch_open(w, w->next);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, &got[0], 1, MPI_INT64_T, w->next, at, 1,
                       MPI_INT64_T, MPI_NO_OP, w->win);
    MPI_Get_accumulate(NULL, 17, MPI_FLOAT, &got[1], 1, MPI_INT64_T, w->next, at, 1, MPI_INT64_T,
                       MPI_NO_OP, w->win);
    MPI_Fetch_and_op(NULL, &got[2], MPI_INT64_T, w->next, at, MPI_NO_OP, w->win);
    epoch_close(w, w->next);
    for (int i = 0; i < COUNT_OF(got); i++)
        CHECK_EQ(got[i], 40 + w->next);
    CHECK_EQ(w->cells[1], 40 + w->rank);
}

static void rule(void)
{
    on_every_window_and_epoch(2 * CELL, fetch_only);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
