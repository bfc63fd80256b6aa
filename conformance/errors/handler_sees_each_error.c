/* MPI-5.0 12.6.1, "Error Handlers": an error on a window runs that window's handler once, with the
 * code that the call then returns. The handler may use the window. */
#include "window.h"

static int calls, seen;

static void record(MPI_Win *win, int *code, ...)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    calls++;
    seen = *code;
    CHECK_OK(MPI_Win_get_name(*win, name, &length));
    CHECK_TEXT(name, "watched");
    CHECK_OK(MPI_Win_lock_all(0, *win));
    CHECK_OK(MPI_Win_unlock_all(*win));
}

static void fail_under_handler(window_t *w)
{
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Errhandler handler;
    calls = 0;
    MPI_Win_set_name(w->win, "watched");
    MPI_Win_create_errhandler(record, &handler);
    MPI_Win_set_errhandler(w->win, handler);
    MPI_Errhandler_free(&handler);
    int code = MPI_Win_unlock(w->next, w->win);
    CHECK_CLASS(code, MPI_ERR_RMA_SYNC);
    CHECK(calls == 1 && seen == code);
    CHECK_OK(MPI_Error_string(seen, text, &length));
    CHECK(length > 0);
    check_untouched_and_usable(w);
    CHECK_EQ(calls, 1);
}

static void rule(void)
{
    on_main_windows(2 * CELL, fail_under_handler);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
