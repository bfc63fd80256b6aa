/* Stricter than MPI-5.0 12.2.6: a null output argument gives MPI_ERR_ARG, through the window's
 * handler. */
#include "window.h"

static int calls;

static void count_call(MPI_Win *win, int *code, ...)
{
    (void)win, (void)code;
    calls++;
}

static void ask_for_outputs(window_t *w)
{
    MPI_Errhandler handler;
    calls = 0;
    MPI_Win_create_errhandler(count_call, &handler);
    MPI_Win_set_errhandler(w->win, handler);
    MPI_Errhandler_free(&handler);
    CHECK_CLASS(MPI_Win_get_group(w->win, NULL), MPI_ERR_ARG);
    CHECK_EQ(calls, 1);
    CHECK_CLASS(MPI_Win_get_info(w->win, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Win_get_errhandler(w->win, NULL), MPI_ERR_ARG);
    CHECK_EQ(calls, 3);
}

static void rule(void)
{
    on_main_windows(CELL, ask_for_outputs);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
