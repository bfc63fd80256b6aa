/* Beyond MPI-5.0 12.5.3, which lets any lock wait: MPI_Win_lock_all does not deadlock with a writer
 * that holds one exclusive lock and then asks for a second, in either order of the two. Readers
 * that arrive between its locks see all of its transaction. */
#include "window.h"

enum { WRITERS = 3 };

static void write_both(const window_t *w, int first, int64_t value)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, first, 0, w->win);
    put_cell(w, &value, first, 0);
    MPI_Win_flush(first, w->win);
    meet(w->comm);
    linger_for(0.005);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - first, 0, w->win);
    put_cell(w, &value, 1 - first, 0);
    MPI_Win_unlock(1 - first, w->win);
    MPI_Win_unlock(first, w->win);
}

static void read_both(const window_t *w, int first, int64_t value)
{
    int64_t seen[2] = {0, 0};
    meet(w->comm);
    MPI_Win_lock_all(0, w->win);
    get_cell(w, &seen[0], first, 0);
    get_cell(w, &seen[1], 1 - first, 0);
    MPI_Win_unlock_all(w->win);
    CHECK_EQ(seen[0], value);
    CHECK_EQ(seen[1], value);
}

static void try_each_order(window_t *w)
{
    int64_t value = 1;
    for (int writer = 0; writer < WRITERS && writer < w->size; writer++) {
        for (int orders = 0; orders < 4; orders++, value++) {
            check_case("rank %d locks rank %d first", writer, orders % 2);
            if (w->rank == writer)
                write_both(w, orders % 2, value);
            else
                read_both(w, orders / 2, value);
            meet(w->comm);
        }
    }
}

static void rule(void)
{
    if (world_size > 1)
        on_main_windows(CELL, try_each_order);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
