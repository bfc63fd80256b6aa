/* MPI-5.0 12.3.5, "Request-based RMA Communication Operations": a flush or an unlock completes the
 * operation, but its request remains to be waited for. */
#include "window.h"

static void wait_after_unlock(window_t *w)
{
    int64_t got[2] = {0};
    MPI_Request requests[2];
    w->cells[1] = 30 + w->rank;
    window_settle(w);
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    for (int i = 0; i < 2; i++) {
        MPI_Rget(&got[i], 1, MPI_INT64_T, w->next, cell_at(w, w->next, 1), 1, MPI_INT64_T, w->win,
                 &requests[i]);
        CHECK_OK(i == 0 ? MPI_Win_flush(w->next, w->win) : MPI_Win_unlock(w->next, w->win));
        CHECK_EQ(got[i], 30 + w->next);
    }
    for (int i = 0; i < 2; i++) {
        CHECK_OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        CHECK(requests[i] == MPI_REQUEST_NULL);
    }
}

static void rule(void)
{
    on_every_window(2 * CELL, wait_after_unlock);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
