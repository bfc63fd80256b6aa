/* Beyond MPI-5.0 12.5.3: ranks that hold one epoch at a time never deadlock. Readers under
 * lock-all visit the targets in opposite orders while writers queue for each, which closes a cycle
 * if lock-all takes its locks late and always waits behind a writer. */
#include "window.h"

enum { ROUNDS = 12 };

static void read_all(window_t *w, int round)
{
    bool downwards = w->rank / 2 % 2;
    MPI_Win_lock_all(0, w->win);
    for (int step = 0; step < w->size; step++) {
        int target = downwards ? w->size - 1 - step : step;
        int64_t first = read_cell(w, target, 0);
        if (step == 0 && round % 2 == 0)
            linger();
        CHECK_EQ(read_cell(w, target, 1), first);
    }
    MPI_Win_unlock_all(w->win);
}

static void write_each(window_t *w)
{
    for (int step = 0; step < w->size; step++) {
        int target = w->rank / 2 % 2 ? w->size - 1 - step : step;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        int64_t value = read_cell(w, target, 0) + 1;
        put_cell(w, &value, target, 0);
        MPI_Win_flush(target, w->win);
        put_cell(w, &value, target, 1);
        MPI_Win_unlock(target, w->win);
    }
}

static void mix_locks(window_t *w)
{
    for (int round = 0; round < ROUNDS; round++) {
        meet(w->comm);
        if (w->rank % 2 == 0)
            read_all(w, round);
        else
            write_each(w);
    }
    window_settle(w);
    CHECK_EQ(w->cells[1], ROUNDS * (w->size / 2));
}

static void rule(void)
{
    on_main_windows(2 * CELL, mix_locks);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
