/* MPI-5.0 12.5, "Synchronization Calls": an operation gives MPI_ERR_RMA_SYNC unless an access
 * epoch covers its target, and a request form unless that epoch is passive. */
#include "operation.h"
#include "window.h"

static void operate_outside(window_t *w)
{
    int64_t result = 0;
    operation_t call = operation_on_cell(w, w->next, 0, &result);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    epoch_choose(w, EPOCH_LOCK_SHARED);
    check_refused(w, &call, MPI_ERR_RMA_SYNC, NULL, "no epoch yet");
    MPI_Win_fence(0, w->win);
    for (routine_t routine = RPUT; routine < ROUTINES; routine++)
        CHECK_CLASS(operation_start(routine, &call), MPI_ERR_RMA_SYNC);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_refused(w, &call, MPI_ERR_RMA_SYNC, NULL, "the last fence behind it");
    MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win);
    if (w->size > 1)
        check_refused(w, &call, MPI_ERR_RMA_SYNC, NULL, "a lock on another rank");
    MPI_Win_unlock(w->rank, w->win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win);
    check_refused(w, &call, MPI_ERR_RMA_SYNC, NULL, "a start on other ranks");
    MPI_Win_complete(w->win);
    MPI_Win_lock_all(0, w->win);
    MPI_Win_unlock_all(w->win);
    check_refused(w, &call, MPI_ERR_RMA_SYNC, NULL, "its epoch closed");
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(2 * CELL, operate_outside);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
