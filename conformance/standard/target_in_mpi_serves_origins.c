/* MPI-5.0 12.7.3, "Progress": a passive-target epoch completes while its target is blocked in an
 * unrelated MPI call. */
#include "window.h"

static void update_while_target_receives(window_t *w)
{
    if (w->rank == 0 && w->size > 1) {
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, w->comm, MPI_STATUS_IGNORE);
    } else if (w->rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        CHECK_EQ(fetch_cell(w, MPI_SUM, 5, 0, 0), 0);
        CHECK_EQ(read_cell(w, 0, 0), 5);
        MPI_Win_unlock(0, w->win);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, w->comm);
    }
}

static void rule(void)
{
    on_every_window(2 * CELL, update_while_target_receives);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
