/* MPI-5.0 12.2.4, "Window of Dynamically Attached Memory": an access to a region that was used and
 * then detached gives MPI_ERR_RMA_RANGE and changes nothing. An epoch whose closing call reports
 * it is closed all the same. */
#include "window.h"

#include <string.h>

enum { CELLS = 8192 };

static int put_and_close(window_t *w, const int64_t *source, int count)
{
    int closing, code;
    epoch_open(w, w->next);
    code = MPI_Put(source, count, MPI_INT64_T, w->next, cell_at(w, w->next, 0), count, MPI_INT64_T,
                   w->win);
    if (w->epoch == EPOCH_FENCE) {
        closing = MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    } else if (w->epoch == EPOCH_POST_START) {
        closing = MPI_Win_complete(w->win);
        CHECK_OK(MPI_Win_wait(w->win));
    } else {
        closing = w->epoch == EPOCH_LOCK_ALL ? MPI_Win_unlock_all(w->win)
                                             : MPI_Win_unlock(w->next, w->win);
    }
    window_settle(w);
    return code != MPI_SUCCESS ? code : closing;
}

static void use_after_detach(window_t *w)
{
    static int64_t zeros[CELLS], ones[CELLS];
    memset(ones, 1, sizeof ones);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (epoch_kind_t epoch = 0; epoch < EPOCH_KINDS; epoch++) {
        epoch_choose(w, epoch);
        CHECK_OK(put_and_close(w, zeros, CELLS));
        CHECK_OK(MPI_Win_detach(w->win, w->base));
        meet(w->comm);
        CHECK_CLASS(put_and_close(w, ones, 1), MPI_ERR_RMA_RANGE);
        CHECK_CLASS(put_and_close(w, ones, CELLS), MPI_ERR_RMA_RANGE);
        CHECK_BYTES(w->cells, zeros, sizeof zeros);
        CHECK_OK(MPI_Win_attach(w->win, w->base, w->bytes));
        meet(w->comm);
    }
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_window(WINDOW_DYNAMIC_ALLOC_MEM, CELLS * CELL, MPI_INFO_NULL, use_after_detach);
    on_window(WINDOW_DYNAMIC_MALLOC, CELLS * CELL, MPI_INFO_NULL, use_after_detach);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
