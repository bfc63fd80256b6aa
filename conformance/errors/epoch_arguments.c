/* MPI-5.0 12.6.2, "Error Classes": a bad lock type gives MPI_ERR_LOCKTYPE, a bad assertion
 * MPI_ERR_ASSERT and a null group MPI_ERR_GROUP. None of them opens an epoch. */
#include "window.h"

enum { NO_SUCH_LOCK = 12345, NO_SUCH_MODE = 1 << 28 };

static void give_bad_arguments(window_t *w)
{
    MPI_Win win = w->win;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_lock(NO_SUCH_LOCK, w->next, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, w->next, NO_SUCH_MODE, win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_lock_all(NO_SUCH_MODE, win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_fence(NO_SUCH_MODE, win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_post(MPI_GROUP_EMPTY, NO_SUCH_MODE, win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_start(MPI_GROUP_EMPTY, NO_SUCH_MODE, win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_post(MPI_GROUP_NULL, 0, win), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Win_start(MPI_GROUP_NULL, 0, win), MPI_ERR_GROUP);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(2 * CELL, give_bad_arguments);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
