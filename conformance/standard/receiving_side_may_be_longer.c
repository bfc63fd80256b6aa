/* MPI-5.0 12.3.1, "Put", and 12.3.2, "Get": as in a receive, the buffer that takes the data may
 * hold more than arrives, and the rest of it does not change. */
#include "window.h"

enum { CELLS = 8 };

static void move_fewer_than_fit(window_t *w)
{
    const int64_t sent[] = {1, 2, 3}, wanted[CELLS] = {1, 0, 2, 0, 3},
                  wanted_got[CELLS] = {1, 0, 2, -1};
    int64_t got[CELLS] = {-1, -1, -1, -1};
    MPI_Datatype every_other;
    MPI_Type_vector(CELLS / 2, 1, 2, MPI_INT64_T, &every_other);
    MPI_Type_commit(&every_other);
    epoch_open(w, w->next);
    MPI_Put(sent, 3, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 1, every_other, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(got, CELLS, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 3, MPI_INT64_T, w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(w->cells, wanted, sizeof wanted);
    CHECK_BYTES(got, wanted_got, sizeof got);
    MPI_Type_free(&every_other);
}

static void rule(void)
{
    on_every_window(CELLS * CELL, move_fewer_than_fit);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
