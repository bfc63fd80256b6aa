/* MPI-5.0 12.5, "Synchronization Calls", and 12.2.5, "Window Destruction": access epochs on a
 * window may not overlap, but for locks on distinct ranks; nor may exposure epochs; nor may a
 * window be freed in one. Each gives MPI_ERR_RMA_SYNC, and the open epoch goes on. */
#include "window.h"

static void check_no_epoch_opens(window_t *w)
{
    MPI_Win copy = w->win;
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock_all(0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_free(&copy), MPI_ERR_RMA_SYNC);
    CHECK(copy == w->win);
}

static void overlap_epochs(window_t *w)
{
    const int64_t zero = 0;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (epoch_kind_t epoch = 0; epoch < EPOCH_KINDS; epoch++) {
        epoch_choose(w, epoch);
        epoch_open(w, w->next);
        CHECK_OK(put_cell(w, &zero, w->next, 0));
        check_no_epoch_opens(w);
        if (epoch != EPOCH_FENCE)
            CHECK_CLASS(MPI_Win_fence(0, w->win), MPI_ERR_RMA_SYNC);
        if (epoch == EPOCH_POST_START)
            CHECK_CLASS(MPI_Win_post(MPI_GROUP_EMPTY, 0, w->win), MPI_ERR_RMA_SYNC);
        CHECK_OK(put_cell(w, &zero, w->next, 1));
        epoch_close(w, w->next);
    }
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(2 * CELL, overlap_epochs);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
