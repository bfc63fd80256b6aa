/* MPI-5.0 9.4, "Error Codes and Classes": a negative count on any side gives MPI_ERR_COUNT. */
#include "operation.h"
#include "window.h"

static void give_negative_counts(window_t *w)
{
    int64_t result = 0;
    operation_t call = operation_on_cell(w, w->next, 0, &result);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, w->next);
    call.target_count = -1;
    check_refused(w, &call, MPI_ERR_COUNT, routine_has_counts, "a negative target count");
    call.target_count = 1;
    call.result_count = -1;
    CHECK_CLASS(operation_start(GET_ACCUMULATE, &call), MPI_ERR_COUNT);
    call.count = -1;
    check_refused(w, &call, MPI_ERR_COUNT, routine_has_counts, "a negative origin count");
    epoch_close(w, w->next);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(2 * CELL, give_negative_counts);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
