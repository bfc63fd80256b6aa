/* MPI-5.0 12.5.2, "General Active Target Synchronization": MPI_Win_test is false until every
 * origin has completed, and then acts as MPI_Win_wait. */
#include "window.h"

#include <sched.h>

static void poll_for_completion(window_t *w)
{
    MPI_Group next = group_of(w, 1, &w->next), previous = group_of(w, 1, &w->previous);
    for (int64_t round = 1; round <= 2; round++) {
        int done = 1;
        MPI_Win_post(previous, 0, w->win);
        MPI_Win_start(next, 0, w->win);
        put_cell(w, &round, w->next, 0);
        MPI_Win_test(w->win, &done);
        CHECK(!done);
        meet(w->comm);
        MPI_Win_complete(w->win);
        for (; !done; sched_yield())
            MPI_Win_test(w->win, &done);
        CHECK_EQ(w->cells[0], round);
    }
    MPI_Group_free(&next);
    MPI_Group_free(&previous);
}

static void rule(void)
{
    on_every_window(CELL, poll_for_completion);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
