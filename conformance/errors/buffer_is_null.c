/* MPI-5.0 9.4, "Error Codes and Classes": a null buffer for data of a predefined type is refused,
 * with MPI_ERR_BUFFER or MPI_ERR_ARG, and never followed. */
#include "operation.h"
#include "window.h"

static void give_null_buffers(window_t *w)
{
    operation_t call = operation_on_cell(w, w->next, 0, NULL);
    call.origin = NULL;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, w->next);
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        int class;
        MPI_Error_class(operation_start(routine, &call), &class);
        CHECK(class == MPI_ERR_BUFFER || class == MPI_ERR_ARG);
    }
    epoch_close(w, w->next);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(2 * CELL, give_null_buffers);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
