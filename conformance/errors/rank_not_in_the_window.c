/* MPI-5.0 9.4, "Error Codes and Classes": a rank that the window lacks gives MPI_ERR_RANK, which
 * comes before MPI_ERR_RMA_SYNC. */
#include "operation.h"
#include "window.h"

#include <limits.h>

static void name_absent_ranks(window_t *w)
{
    const int ranks[] = {w->size, -77, INT_MAX, INT_MIN};
    int64_t result = 0;
    operation_t call = operation_on_cell(w, w->next, 0, &result);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    epoch_choose(w, EPOCH_LOCK_ALL);
    for (int i = 0; i < COUNT_OF(ranks); i++) {
        call.rank = ranks[i];
        check_refused(w, &call, MPI_ERR_RANK, NULL, "a bad rank and no epoch");
        CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, ranks[i], 0, w->win), MPI_ERR_RANK);
        CHECK_CLASS(MPI_Win_unlock(ranks[i], w->win), MPI_ERR_RANK);
        MPI_Win_lock_all(0, w->win);
        check_refused(w, &call, MPI_ERR_RANK, NULL, "a bad rank");
        CHECK_CLASS(MPI_Win_flush(ranks[i], w->win), MPI_ERR_RANK);
        CHECK_CLASS(MPI_Win_flush_local(ranks[i], w->win), MPI_ERR_RANK);
        CHECK_OK(MPI_Win_unlock_all(w->win));
    }
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(2 * CELL, name_absent_ranks);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
