/* MPI-5.0 9.3.2, "Error Handlers for Windows", and 12.6.1: a window starts with
 * MPI_ERRORS_ARE_FATAL whatever its communicator has, and keeps a handler that the user freed. */
#include "window.h"

static int calls, last_code;
static MPI_Win last_win;

static void record(MPI_Win *win, int *code, ...)
{
    calls++;
    last_win = *win;
    last_code = *code;
}

static void check_handler(MPI_Win win, MPI_Errhandler wanted)
{
    MPI_Errhandler got;
    MPI_Win_get_errhandler(win, &got);
    CHECK(got == wanted);
    CHECK_OK(MPI_Errhandler_free(&got));
}

static void set_and_call(window_t *w)
{
    MPI_Errhandler handler, kept;
    calls = 0;
    check_handler(w->win, MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(record, &handler);
    MPI_Win_set_errhandler(w->win, handler);
    kept = handler;
    MPI_Errhandler_free(&handler);
    check_handler(w->win, kept);
    CHECK_OK(MPI_Win_call_errhandler(w->win, MPI_ERR_OTHER));
    CHECK(calls == 1 && last_win == w->win && last_code == MPI_ERR_OTHER);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    check_handler(w->win, MPI_ERRORS_RETURN);
    CHECK_OK(MPI_Win_call_errhandler(w->win, MPI_ERR_OTHER));
    CHECK_EQ(calls, 1);
}

static void rule(void)
{
    return_errors();
    on_main_windows(CELL, set_and_call);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
