/* Rank 1 waits for a lock that rank 0 keeps for seconds. With ORIEL_STALL_SECONDS it says so, and
 * then goes on to the right result. */
#include "window.h"

#include <unistd.h>

enum { HOLD_MICROSECONDS = 1800000 };

static void keep_waiting(window_t *w)
{
    MPI_Win_set_name(w->win, "ledger");
    if (w->rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    meet(w->comm);
    if (w->rank == 0) {
        usleep(HOLD_MICROSECONDS);
        w->cells[0] = 42;
    } else {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        CHECK_EQ(read_cell(w, 0, 0), 42);
    }
    MPI_Win_unlock(0, w->win);
}

static void rule(void)
{
    on_window(WINDOW_ALLOCATE, 2 * CELL, MPI_INFO_NULL, keep_waiting);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
