/* MPI-5.0 3.7.6, "Non-Destructive Test of status": repeated calls of MPI_Request_get_status on an
 * operation's request report its completion in the end, and leave the request alive. */
#include "window.h"

#include <sched.h>

static void poll_status(window_t *w)
{
    int64_t got = 0;
    MPI_Request request;
    w->cells[0] = 60 + w->rank;
    window_settle(w);
    MPI_Win_lock_all(0, w->win);
    MPI_Rget(&got, 1, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 1, MPI_INT64_T, w->win,
             &request);
    for (int done = 0; !done; sched_yield())
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    CHECK_EQ(got, 60 + w->next);
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Win_unlock_all(w->win);
}

static void rule(void)
{
    on_main_windows(2 * CELL, poll_status);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
