/* MPI-5.0 12.6.2, "Error Classes": an access that leaves the window gives MPI_ERR_RMA_RANGE, from
 * the call or from the next one that completes it. It changes no byte, not even those inside. */
#include "operation.h"
#include "window.h"

#include <string.h>

enum { CELLS = 8192 };

/* The first error of the call and of its completion. */
static int attempt(window_t *w, routine_t routine, const operation_t *call)
{
    int code = operation_start(routine, call);
    int completion =
        epoch_is_passive(w) ? MPI_Win_flush(call->rank, w->win) : MPI_Win_fence(0, w->win);
    return code != MPI_SUCCESS ? code : completion;
}

static void attempt_each_routine(window_t *w, const operation_t *call, const char *what)
{
    for (routine_t routine = 0; routine < routines_in_epoch(w); routine++) {
        if (call->count > 1 && !routine_has_counts(routine))
            continue;
        int code = attempt(w, routine, call);
        check_case("%s %s", routine_name(routine), what);
        CHECK_CLASS(code, MPI_ERR_RMA_RANGE);
    }
}

static void attempt_each_place(window_t *w, int target)
{
    static int64_t source[CELLS], result[CELLS], zeros[CELLS];
    operation_t call = operation_on_cell(w, target, CELLS, result);
    memset(source, 1, sizeof source);
    call.origin = source;
    attempt_each_routine(w, &call, "just past the end");
    call.disp -= CELL - 1;
    attempt_each_routine(w, &call, "whose last byte is outside");
    call.disp = INT64_MAX - 3;
    attempt_each_routine(w, &call, "whose end overflows");
    call.disp = cell_at(w, target, 1);
    call.count = call.result_count = call.target_count = CELLS;
    attempt_each_routine(w, &call, "that is long, and one cell too far");

    call.count = call.result_count = 2;
    call.target_count = 1;
    for (int stride = -2; stride <= CELLS; stride += CELLS + 2) {
        MPI_Type_vector(2, 1, stride, MPI_INT64_T, &call.target_type);
        MPI_Type_commit(&call.target_type);
        attempt_each_routine(w, &call, "whose second block is outside");
        MPI_Type_free(&call.target_type);
    }
    CHECK_BYTES(result, zeros, sizeof zeros);
}

static void reach_outside(window_t *w)
{
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    if (w->kind == WINDOW_ALLOCATE || w->kind == WINDOW_DYNAMIC_MIXED) {
        epoch_open(w, w->next);
        attempt_each_place(w, w->next);
        epoch_close(w, w->next);
    }
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, w->next);
    attempt_each_place(w, w->next);
    attempt_each_place(w, w->rank);
    epoch_close(w, w->next);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_every_window(CELLS * CELL, reach_outside);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
