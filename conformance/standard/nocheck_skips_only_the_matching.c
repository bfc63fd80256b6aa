/* MPI-5.0 12.5.5, "Assertions": MPI_MODE_NOCHECK epochs complete their operations as others do,
 * and leave nothing behind that a later, checked epoch would match. */
#include "window.h"

static void vouch_for_epochs(window_t *w)
{
    MPI_Group next = group_of(w, 1, &w->next), previous = group_of(w, 1, &w->previous);
    int64_t one = 1;
    for (int round = 0; round < 4; round++) {
        int mode = round % 2 == 0 ? MPI_MODE_NOCHECK : 0;
        if (round == 1 && w->rank == 0)
            linger();
        w->cells[0] = 10 * round;
        MPI_Win_post(previous, mode, w->win);
        if (mode != 0)
            meet(w->comm);
        MPI_Win_start(next, mode, w->win);
        add_to_cell(w, &one, w->next, 0);
        MPI_Win_complete(w->win);
        MPI_Win_wait(w->win);
        CHECK_EQ(w->cells[0], 10 * round + 1);
    }
    window_settle(w);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, MPI_MODE_NOCHECK, w->win);
    add_to_cell(w, &one, w->next, 1);
    MPI_Win_unlock(w->next, w->win);
    window_settle(w);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    add_to_cell(w, &one, w->next, 1);
    MPI_Win_unlock_all(w->win);
    window_settle(w);
    CHECK_EQ(w->cells[1], 2);
    MPI_Group_free(&next);
    MPI_Group_free(&previous);
}

static void rule(void)
{
    on_every_window(2 * CELL, vouch_for_epochs);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
