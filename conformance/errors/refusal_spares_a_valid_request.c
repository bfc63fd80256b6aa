/* MPI-5.0 12.6, "Error Handling": an access to memory that is not attached is reported by its own
 * call or by the flush that completes it, once. A valid operation in between succeeds. */
#include "operation.h"
#include "window.h"

static void refuse_then_operate(window_t *w)
{
    const int64_t one = 1;
    int64_t got;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    for (routine_t routine = PUT; routine < ROUTINES; routine++) {
        operation_t valid = operation_on_cell(w, w->next, routine, &got);
        int refused = put_cell(w, &one, w->next, ROUTINES + 512);
        CHECK_OK(operation_start(routine, &valid));
        int flushed = MPI_Win_flush(w->next, w->win);
        CHECK_CLASS(refused != MPI_SUCCESS ? refused : flushed, MPI_ERR_RMA_RANGE);
        CHECK(refused == MPI_SUCCESS || flushed == MPI_SUCCESS);
        CHECK_OK(MPI_Win_flush(w->next, w->win));
    }
    CHECK_OK(MPI_Win_unlock_all(w->win));
}

static void rule(void)
{
    on_window(WINDOW_DYNAMIC_MALLOC, ROUTINES * CELL, MPI_INFO_NULL, refuse_then_operate);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
