/* An epoch that the device refuses to open leaves the last fence in force. Needs the auditor's
 * fault "nocheck". */
#include "window.h"

static int open_unchecked(const window_t *w, epoch_kind_t kind)
{
    if (kind == EPOCH_FENCE)
        return MPI_Win_post(MPI_GROUP_EMPTY, MPI_MODE_NOCHECK, w->win);
    if (kind == EPOCH_POST_START)
        return MPI_Win_start(MPI_GROUP_EMPTY, MPI_MODE_NOCHECK, w->win);
    if (kind == EPOCH_LOCK_ALL)
        return MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    return MPI_Win_lock(MPI_LOCK_SHARED, w->next, MPI_MODE_NOCHECK, w->win);
}

static void put_after_each_refusal(window_t *w)
{
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (epoch_kind_t kind = 0; kind < EPOCH_KINDS; kind++) {
        const int64_t value = kind + 1;
        MPI_Win_fence(0, w->win);
        CHECK_CLASS(open_unchecked(w, kind), MPI_ERR_OTHER);
        CHECK_OK(put_cell(w, &value, w->next, 0));
        CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win));
        CHECK_EQ(w->cells[0], value);
    }
}

static void rule(void)
{
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, put_after_each_refusal);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
