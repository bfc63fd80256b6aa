/* MPI-5.0 12.2.1, "Window Creation", and 12.2.7, "Window Info": a program that keeps the promises
 * of its hints works as it does without them, and unknown keys are ignored. */
#include "window.h"

static void add_under_hints(window_t *w)
{
    int64_t one = 1;
    MPI_Info reported;
    CHECK_OK(MPI_Win_get_info(w->win, &reported));
    CHECK_OK(MPI_Win_set_info(w->win, reported));
    CHECK_OK(MPI_Info_free(&reported));
    epoch_open(w, 0);
    for (int i = 0; i < 10; i++)
        add_to_cell(w, &one, 0, 1);
    epoch_close(w, 0);
    CHECK_EQ(w->cells[1], w->rank == 0 ? 10 * w->size : 0);
}

static void rule(void)
{
    MPI_Info info = info_with("accumulate_ordering", "none");
    MPI_Info_set(info, "accumulate_ops", "same_op");
    MPI_Info_set(info, "same_size", "true");
    MPI_Info_set(info, "same_disp_unit", "true");
    MPI_Info_set(info, "mpi_accumulate_granularity", "8");
    MPI_Info_set(info, "no_such_hint", "at all");
    for (window_kind_t kind = 0; kind < WINDOW_KINDS; kind++)
        on_window(kind, 2 * CELL, info, add_under_hints);
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
