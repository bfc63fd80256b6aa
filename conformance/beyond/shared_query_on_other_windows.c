/* MPI-5.0 12.2.3: MPI_Win_shared_query works on created and allocated windows, and gives either
 * the rank's memory or a size of 0. Beyond the standard, this asks it of hosts older than MPI-4.1.
 */
#include "window.h"

static void query_every_rank(window_t *w)
{
    w->cells[1] = 70 + w->rank;
    window_settle(w);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    for (int rank = 0; rank < w->size; rank++) {
        int unit;
        int64_t *cells;
        MPI_Aint size;
        if (!CHECK_OK(MPI_Win_shared_query(w->win, rank, &size, &unit, &cells)) || size == 0)
            continue;
        CHECK(size == w->bytes && unit == 1);
        CHECK_EQ(cells[1], 70 + rank);
    }
    /* The lowest rank on this node that has memory, and never another in its place. */
    int unit, lowest;
    MPI_Allreduce(&w->rank, &lowest, 1, MPI_INT, MPI_MIN, node_comm());
    int64_t *cells;
    MPI_Aint size;
    if (CHECK_OK(MPI_Win_shared_query(w->win, MPI_PROC_NULL, &size, &unit, &cells)) && size > 0)
        CHECK_EQ(cells[1], 70 + lowest);
    MPI_Win_unlock_all(w->win);
}

static void rule(void)
{
    for (window_kind_t kind = 0; kind <= WINDOW_CREATE_MIXED; kind++)
        on_window(kind, 2 * CELL, MPI_INFO_NULL, query_every_rank);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
