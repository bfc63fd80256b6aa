/* Beyond MPI-5.0 12.5.3, which lets a lock be taken late: ranks that ask for two exclusive locks in
 * the same order never deadlock, on one window or on two. Each moves money between two accounts. */
#include "window.h"

enum { ROUNDS = 40 };

static void transfer(const window_t *from, const window_t *to, int last)
{
    int64_t balances[2];
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, from->win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, to->win);
    get_cell(to, &balances[1], last, 1);
    get_cell(from, &balances[0], 0, 0);
    MPI_Win_flush_all(to->win);
    MPI_Win_flush_all(from->win);
    balances[0]--;
    balances[1]++;
    put_cell(from, &balances[0], 0, 0);
    put_cell(to, &balances[1], last, 1);
    MPI_Win_unlock(last, to->win);
    MPI_Win_unlock(0, from->win);
}

static const window_t *first_window;

static void transfer_into(window_t *w)
{
    int last = w->size - 1;
    for (int round = 0; round < ROUNDS; round++)
        transfer(first_window, w, last);
    window_settle(w);
    CHECK_EQ(w->cells[1], w->rank == last ? ROUNDS * w->size : 0);
}

static void transfer_both_ways(window_t *w)
{
    int passes = w->size > 1 ? 2 : 1;
    first_window = w;
    if (w->size > 1)
        transfer_into(w);
    on_window(WINDOW_ALLOCATE, 2 * CELL, MPI_INFO_NULL, transfer_into);
    window_settle(w);
    CHECK_EQ(w->cells[0], w->rank == 0 ? -passes * ROUNDS * w->size : 0);
}

static void rule(void)
{
    on_main_windows(2 * CELL, transfer_both_ways);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
