/* MPI-5.0 12.3, "Communication Calls": MPI_PROC_NULL is a valid target in every operation, which
 * then does nothing. */
#include "operation.h"
#include "window.h"

static void target_nobody(window_t *w)
{
    int64_t result = -7;
    operation_t call = operation_on_cell(w, w->next, 0, &result);
    call.rank = MPI_PROC_NULL;
    epoch_open(w, w->next);
    for (routine_t routine = 0; routine < routines_in_epoch(w); routine++)
        CHECK_OK(operation_start(routine, &call));
    epoch_close(w, w->next);
    CHECK_EQ(result, -7);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_every_window_and_epoch(2 * CELL, target_nobody);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
