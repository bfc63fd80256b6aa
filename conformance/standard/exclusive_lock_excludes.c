/* MPI-5.0 12.5.3, "Lock": accesses under an exclusive lock are not concurrent with others under a
 * lock, so a get and a put update a counter safely. The owner's loads and stores count too. */
#include "window.h"

enum { ROUNDS = 20 };

static void increment_under_lock(window_t *w)
{
    for (int round = 0; round < ROUNDS; round++) {
        int64_t value;
        bool by_stores = w->rank == 0 && round % 2 == 0;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        value = 1 + (by_stores ? w->cells[1] : read_cell(w, 0, 1));
        if (round < 2 && w->rank < 2)
            linger();
        if (by_stores)
            w->cells[1] = value;
        else
            put_cell(w, &value, 0, 1);
        MPI_Win_unlock(0, w->win);
    }
    window_settle(w);
    CHECK_EQ(w->cells[1], w->rank == 0 ? ROUNDS * w->size : 0);
}

static void rule(void)
{
    on_every_window(2 * CELL, increment_under_lock);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
