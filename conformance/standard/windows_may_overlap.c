/* MPI-5.0 12.2.1, "Window Creation": the same memory may belong to several windows. */
#include "window.h"

static void expose_again(window_t *w)
{
    int64_t sent = 5 + w->rank, got = 0;
    MPI_Win again;
    MPI_Win_create(&w->cells[2], 2 * CELL, CELL, MPI_INFO_NULL, w->comm, &again);
    MPI_Win_fence(0, again);
    MPI_Put(&sent, 1, MPI_INT64_T, w->next, 1, 1, MPI_INT64_T, again);
    MPI_Win_fence(0, again);
    MPI_Win_free(&again);
    epoch_open(w, w->next);
    get_cell(w, &got, w->next, 3);
    epoch_close(w, w->next);
    CHECK_EQ(got, sent);
}

static void rule(void)
{
    on_every_window(4 * CELL, expose_again);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
