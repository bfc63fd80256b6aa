/* Even with ORIEL_RULES=lenient, what would give wrong data is an error. So is what can race, on a
 * window where the host does not run it. */
#include "window.h"

static void mistreat_data(window_t *w)
{
    const int64_t value = 1;
    const MPI_Aint first = cell_at(w, w->next, 0), last = byte_at(w, w->next, w->bytes - 1);
    MPI_Request request;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    CHECK_CLASS(put_cell(w, &value, w->next, 0), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush(w->size, w->win), MPI_ERR_RANK);
    MPI_Win_fence(0, w->win);
    CHECK_CLASS(MPI_Put(&value, 1, MPI_INT, w->next, first, 1, MPI_INT64_T, w->win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Put(&value, 2, MPI_INT, w->next, first, 1, MPI_INT, w->win), MPI_ERR_TRUNCATE);
    CHECK_CLASS(
        MPI_Accumulate(&value, 1, MPI_INT64_T, w->next, first, 1, MPI_DOUBLE, MPI_SUM, w->win),
        MPI_ERR_TYPE);
    CHECK_CLASS(
        MPI_Accumulate(&value, 1, MPI_DOUBLE, w->next, first, 1, MPI_DOUBLE, MPI_BOR, w->win),
        MPI_ERR_OP);
    CHECK_CLASS(MPI_Rput(&value, 1, MPI_DOUBLE, w->next, last, 1, MPI_INT64_T, w->win, &request),
                MPI_ERR_RMA_RANGE);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_untouched_and_usable(w);
}

static void mistreat_epochs(window_t *w)
{
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(w->next, w->win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_fence(0, w->win), MPI_ERR_RMA_SYNC);
    CHECK_OK(MPI_Win_unlock_all(w->win));
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_window(WINDOW_CREATE_MIXED, 2 * CELL, MPI_INFO_NULL, mistreat_data);
    on_window(WINDOW_CREATE_MIXED, 2 * CELL, MPI_INFO_NULL, mistreat_epochs);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
