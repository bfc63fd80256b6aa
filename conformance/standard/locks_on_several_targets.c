/* MPI-5.0 12.5.3, "Lock": a rank may hold locks on several targets of a window, of either kind,
 * and release them in any order. An epoch may be empty. */
#include "window.h"

static void hold_all_at_once(window_t *w)
{
    int64_t one = 1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    MPI_Win_unlock(w->next, w->win);
    meet(w->comm);
    /* Taken in rank order, and each proved held, so that no two origins wait for each other. */
    for (int target = 0; target < w->size; target++) {
        MPI_Win_lock((target + w->rank) % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0,
                     w->win);
        CHECK_EQ(read_cell(w, target, 0), 0);
    }
    for (int step = 0; step < w->size; step++) {
        int target = (w->rank + step) % w->size;
        add_to_cell(w, &one, target, 1);
        MPI_Win_unlock(target, w->win);
    }
    window_settle(w);
    CHECK_EQ(w->cells[1], w->size);
}

static void rule(void)
{
    on_every_window(2 * CELL, hold_all_at_once);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
