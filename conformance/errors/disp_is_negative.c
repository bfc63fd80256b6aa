/* MPI-5.0 12.6.2, "Error Classes": a negative displacement gives MPI_ERR_DISP in any window but a
 * dynamic one. */
#include "operation.h"
#include "window.h"

static void give_negative_disp(window_t *w)
{
    int64_t result = 0;
    operation_t call = operation_on_cell(w, w->next, -1, &result);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, w->next);
    check_refused(w, &call, MPI_ERR_DISP, NULL, "a negative displacement");
    epoch_close(w, w->next);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_window(WINDOW_ALLOCATE, 2 * CELL, MPI_INFO_NULL, give_negative_disp);
    on_window(WINDOW_CREATE_MALLOC, 2 * CELL, MPI_INFO_NULL, give_negative_disp);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
