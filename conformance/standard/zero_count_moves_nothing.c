/* MPI-5.0 12.3.1, "Put", to 12.3.5: a count may be zero, and a datatype empty. No buffer is then
 * touched, so none need exist. */
#include "operation.h"
#include "window.h"

static void move_nothing(window_t *w)
{
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT64_T, &empty);
    MPI_Type_commit(&empty);
    operation_t call = operation_on_cell(w, w->next, 0, NULL);
    call.origin = NULL;
    call.count = call.result_count = call.target_count = 0;
    epoch_open(w, w->next);
    for (routine_t routine = 0; routine < routines_in_epoch(w); routine++) {
        if (routine_has_counts(routine))
            CHECK_OK(operation_start(routine, &call));
    }
    call.target_count = 3;
    call.target_type = empty;
    CHECK_OK(operation_start(PUT, &call));
    CHECK_OK(operation_start(GET, &call));
    epoch_close(w, w->next);
    check_untouched_and_usable(w);
    MPI_Type_free(&empty);
}

static void rule(void)
{
    on_every_window_and_epoch(2 * CELL, move_nothing);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
