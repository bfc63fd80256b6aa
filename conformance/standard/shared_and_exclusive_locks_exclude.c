/* MPI-5.0 12.5.3, "Lock": an exclusive lock excludes shared locks and lock-all, and they exclude
 * it, whichever comes first and whoever owns the memory. A finished access proves a lock held. */
#include "window.h"

static void write_twice(window_t *w, int target, int64_t first)
{
    int64_t unfinished = -1, second = first + 1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    put_cell(w, &unfinished, target, 0);
    MPI_Win_flush(target, w->win);
    meet(w->comm);
    linger();
    put_cell(w, &first, target, 0);
    MPI_Win_unlock(target, w->win);

    meet(w->comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    put_cell(w, &second, target, 0);
    MPI_Win_unlock(target, w->win);
}

static void read_between(window_t *w, int target, int64_t first, bool all)
{
    meet(w->comm);
    if (all)
        MPI_Win_lock_all(0, w->win);
    else
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win);
    CHECK_EQ(read_cell(w, target, 0), first);
    meet(w->comm);
    linger();
    CHECK_EQ(read_cell(w, target, 0), first);
    if (all)
        MPI_Win_unlock_all(w->win);
    else
        MPI_Win_unlock(target, w->win);
}

static void take_turns(window_t *w)
{
    for (int round = 0; round < 8; round++) {
        int writer = round % 2 % w->size, target = round / 2 % 2 % w->size;
        check_case("rank %d writes to rank %d", writer, target);
        if (w->rank == writer)
            write_twice(w, target, 10 * round);
        else
            read_between(w, target, 10 * round, round >= 4);
        window_settle(w);
        if (w->rank == target)
            CHECK_EQ(w->cells[0], 10 * round + 1);
        meet(w->comm);
    }
}

static void rule(void)
{
    on_main_windows(2 * CELL, take_turns);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
