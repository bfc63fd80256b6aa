/* MPI-5.0 12.3.1, "Put", and 12.3.2, "Get": the data must fit the receiving side without
 * truncation. The standard names no class for it, so any error will do. */
#include "operation.h"
#include "window.h"

static void send_too_much(window_t *w)
{
    int64_t result[4] = {7, 7, 7, 7};
    operation_t call = operation_on_cell(w, w->next, 0, result);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    epoch_open(w, w->next);
    call.count = 3;
    call.target_count = 2;
    for (routine_t routine = PUT; routine <= GET_ACCUMULATE; routine++)
        CHECK(operation_start(routine, &call) != MPI_SUCCESS);
    epoch_close(w, w->next);
    CHECK(result[0] == 7 && result[1] == 7);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(4 * CELL, send_too_much);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
