/* Beyond MPI-5.0 12.5.3, which lets any lock wait: all ranks hold a shared lock on one target at
 * once, and an exclusive lock on one window holds up nobody on another. */
#include "window.h"

static void hold_together(window_t *w)
{
    int64_t *cell, got = -1;
    MPI_Win other;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
    CHECK_EQ(read_cell(w, 0, 0), 0);
    meet(w->comm);
    MPI_Win_unlock(0, w->win);

    MPI_Win_allocate(8 * CELL, CELL, MPI_INFO_NULL, w->comm, &cell, &other);
    MPI_Win_lock_all(0, other);
    *cell = 9;
    MPI_Win_sync(other);
    if (w->rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    meet(w->comm);
    /* Rank 1 asks for the held lock, and rank 0 keeps it until the others have been served. */
    if (w->rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        CHECK_EQ(read_cell(w, 0, 0), 0);
        MPI_Win_unlock(0, w->win);
    } else {
        linger();
        MPI_Get(&got, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, other);
        MPI_Win_flush(0, other);
        CHECK_EQ(got, 9);
    }
    if (w->rank > 1)
        notify(w->comm, 0);
    for (int rank = 2; w->rank == 0 && rank < w->size; rank++)
        await_notice(w->comm, rank);
    if (w->rank == 0)
        MPI_Win_unlock(0, w->win);
    MPI_Win_unlock_all(other);
    MPI_Win_free(&other);
}

static void rule(void)
{
    on_main_windows(2 * CELL, hold_together);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
