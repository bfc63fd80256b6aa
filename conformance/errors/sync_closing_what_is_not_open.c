/* MPI-5.0 12.5.2, "General Active Target Synchronization", to 12.5.4, "Flush and Sync": a call
 * that closes or flushes an epoch gives MPI_ERR_RMA_SYNC unless that kind of epoch is open. */
#include "window.h"

static void close_unopened(window_t *w)
{
    int done;
    MPI_Win win = w->win;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_test(win, &done), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(w->next, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush(w->next, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush_local(w->next, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush_local_all(win), MPI_ERR_RMA_SYNC);

    CHECK_OK(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, win));
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    if (w->size > 1) {
        CHECK_CLASS(MPI_Win_unlock(w->rank, win), MPI_ERR_RMA_SYNC);
        CHECK_CLASS(MPI_Win_flush(w->rank, win), MPI_ERR_RMA_SYNC);
    }
    CHECK_OK(MPI_Win_unlock(w->next, win));
    CHECK_OK(MPI_Win_lock_all(0, win));
    CHECK_CLASS(MPI_Win_unlock(w->next, win), MPI_ERR_RMA_SYNC);
    CHECK_OK(MPI_Win_unlock_all(win));
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(2 * CELL, close_unopened);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
