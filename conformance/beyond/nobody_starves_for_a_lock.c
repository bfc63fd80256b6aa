/* Beyond MPI-5.0 12.5.3, which promises no fairness: a writer gets its lock among readers that
 * never stop asking, and a reader among writers. The others stop only once it has. */
#include "window.h"

static void keep_asking(window_t *w, int kind, int cell)
{
    for (int64_t served = 0, turn = 0; served == 0; turn++) {
        MPI_Win_lock(kind, 0, 0, w->win);
        served = fetch_cell(w, MPI_NO_OP, 0, 0, cell);
        linger(); /* long enough that readers overlap */
        MPI_Win_unlock(0, w->win);
        if (turn == 0)
            notify(w->comm, w->size - 1);
    }
}

static void ask_once(window_t *w, int kind, int cell)
{
    for (int rank = 0; rank < w->size - 1; rank++)
        await_notice(w->comm, rank);
    MPI_Win_lock(kind, 0, 0, w->win);
    CHECK_EQ(fetch_cell(w, MPI_REPLACE, 1, 0, cell), 0);
    MPI_Win_unlock(0, w->win);
}

static void compete(window_t *w)
{
    const int kinds[] = {MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE};
    for (int i = 0; i < 2; i++) {
        if (w->rank == w->size - 1)
            ask_once(w, kinds[1 - i], i);
        else
            keep_asking(w, kinds[i], i);
        meet(w->comm);
    }
}

static void rule(void)
{
    on_main_windows(2 * CELL, compete);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
