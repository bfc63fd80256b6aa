/* Stricter than MPI-5.0 12.2.4: attaching over an attached byte is MPI_ERR_RMA_ATTACH. Detaching
 * NULL does nothing, detaching any other base that is not attached is MPI_ERR_ARG, and
 * MPI_Win_free detaches what is left. */
#include "placement.h"

static void attach_and_detach(window_t *w)
{
    static char memory[256];
    MPI_Win win = w->win;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    placement_begin(memory, sizeof memory, w->kind);
    CHECK_OK(MPI_Win_attach(win, memory + 64, 64));
    CHECK_CLASS(MPI_Win_attach(win, memory + 127, 64), MPI_ERR_RMA_ATTACH);
    CHECK_CLASS(MPI_Win_attach(win, memory, 65), MPI_ERR_RMA_ATTACH);
    CHECK_CLASS(MPI_Win_attach(win, memory, 256), MPI_ERR_RMA_ATTACH);
    CHECK_CLASS(MPI_Win_attach(win, memory + 72, 8), MPI_ERR_RMA_ATTACH);
    CHECK_CLASS(MPI_Win_attach(win, memory, -1), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_detach(win, memory + 72), MPI_ERR_ARG);
    CHECK_OK(MPI_Win_detach(win, NULL));
    CHECK_OK(MPI_Win_detach(win, memory + 64));
    CHECK_CLASS(MPI_Win_detach(win, memory + 64), MPI_ERR_ARG);
    CHECK_OK(MPI_Win_attach(win, memory, 0));
    CHECK_OK(MPI_Win_detach(win, memory));
    CHECK_OK(MPI_Win_attach(win, memory, 256));
    check_untouched_and_usable(w);
    CHECK_OK(MPI_Win_free(&w->win));
    placement_end(memory);
}

static void rule(void)
{
    on_window(WINDOW_DYNAMIC_MIXED, 2 * CELL, MPI_INFO_NULL, attach_and_detach);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
