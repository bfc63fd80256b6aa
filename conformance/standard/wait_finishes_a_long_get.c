/* MPI-5.0 12.7.3, "Progress": once MPI_Win_wait has returned, the target owes its origin nothing,
 * even for a long strided get, so it may block in a call that needs the origin. */
#include "window.h"

enum { CELLS = 300000, BLOCK = 300 };

static void get_from_waiting_target(window_t *w)
{
    static int64_t got[CELLS];
    int other = w->rank == 0 && w->size > 1;
    MPI_Group peer = group_of(w, 1, &other);
    MPI_Datatype strided;
    MPI_Type_vector(CELLS / BLOCK, BLOCK, 2 * BLOCK, MPI_INT64_T, &strided);
    MPI_Type_commit(&strided);
    for (int i = 0; i < 2 * CELLS; i++)
        w->cells[i] = i + w->kind;
    if (w->rank == 1) {
        MPI_Win_post(peer, 0, w->win);
        MPI_Win_wait(w->win);
    } else if (w->rank == 0 && w->size > 1) {
        MPI_Win_start(peer, 0, w->win);
        MPI_Get(got, CELLS, MPI_INT64_T, 1, cell_at(w, 1, 0), 1, strided, w->win);
        MPI_Win_complete(w->win);
        for (int i = 0; i < CELLS; i++)
            CHECK_EQ(got[i], i + i / BLOCK * BLOCK + w->kind);
    }
    meet(w->comm);
    MPI_Type_free(&strided);
    MPI_Group_free(&peer);
}

static void rule(void)
{
    on_main_windows(2 * CELLS * CELL, get_from_waiting_target);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
