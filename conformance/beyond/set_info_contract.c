/* Stricter than MPI-5.0 12.2.7: MPI_Win_get_info reports the standard's defaults and each hint
 * that was set, and no unknown key. Setting some hints keeps the others. */
#include "window.h"

static void set_hint(MPI_Win win, const char *key, const char *value)
{
    MPI_Info info = info_with(key, value);
    CHECK_OK(MPI_Win_set_info(win, info));
    MPI_Info_free(&info);
}

static void change_hints(window_t *w)
{
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    CHECK_TEXT(hint_of(w->win, "accumulate_ordering"), "rar,raw,war,waw");
    CHECK_TEXT(hint_of(w->win, "accumulate_ops"), "same_op_no_op");
    set_hint(w->win, "accumulate_ordering", "none");
    set_hint(w->win, "accumulate_ops", "same_op");
    set_hint(w->win, "not_a_hint", w->rank == 0 ? "this" : "that");
    CHECK_OK(MPI_Win_set_info(w->win, MPI_INFO_NULL));
    CHECK_TEXT(hint_of(w->win, "accumulate_ordering"), "none");
    CHECK_TEXT(hint_of(w->win, "accumulate_ops"), "same_op");
    CHECK_TEXT(hint_of(w->win, "no_locks"), "false");
    CHECK_TEXT(hint_of(w->win, "not_a_hint"), "(unset)");
}

static void rule(void)
{
    on_main_windows(CELL, change_hints);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
