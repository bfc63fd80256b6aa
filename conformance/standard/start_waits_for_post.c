/* MPI-5.0 12.5.2, "General Active Target Synchronization": an operation touches its target only
 * after the post, and is complete there when MPI_Win_wait returns. */
#include "window.h"

static void post_late(window_t *w)
{
    MPI_Group next = group_of(w, 1, &w->next), previous = group_of(w, 1, &w->previous);
    for (int round = 0; round < 4; round++) {
        int64_t sent = 100 + round, got = -1;
        if (round < 2 && w->rank == round)
            linger();
        w->cells[0] = -1;
        w->cells[1] = round;
        MPI_Win_post(previous, 0, w->win);
        MPI_Win_start(next, 0, w->win);
        put_cell(w, &sent, w->next, 0);
        get_cell(w, &got, w->next, 1);
        MPI_Win_complete(w->win);
        CHECK_EQ(got, round);
        MPI_Win_wait(w->win);
        CHECK_EQ(w->cells[0], sent);
    }
    MPI_Group_free(&next);
    MPI_Group_free(&previous);
}

static void rule(void)
{
    on_every_window(2 * CELL, post_late);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
