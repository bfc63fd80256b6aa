/* MPI-5.0 12.2.5, "Window Destruction": MPI_Win_free returns on no rank while another may still
 * lock it, and sets the handle to MPI_WIN_NULL. */
#include "window.h"

static void free_early(window_t *w)
{
    int64_t one = 1;
    if (w->rank != 0) {
        linger();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        add_to_cell(w, &one, 0, 0);
        MPI_Win_unlock(0, w->win);
    }
    MPI_Win_free(&w->win);
    CHECK(w->win == MPI_WIN_NULL);
    CHECK_EQ(w->cells[0], w->rank == 0 ? w->size - 1 : 0);
}

static void rule(void)
{
    for (window_kind_t kind = WINDOW_CREATE_ALLOC_MEM; kind < WINDOW_KINDS; kind++)
        on_window(kind, 2 * CELL, MPI_INFO_NULL, free_early);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
