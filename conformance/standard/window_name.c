/* MPI-5.0 7.8, "Naming Objects": a window's name is local, starts empty, is copied, keeps leading
 * spaces, and is cut to MPI_MAX_OBJECT_NAME. */
#include "window.h"

#include <stdio.h>
#include <string.h>

static void check_name(MPI_Win win, const char *wanted)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length = -1;
    MPI_Win_get_name(win, name, &length);
    CHECK_TEXT(name, wanted);
    CHECK_EQ(length, strlen(wanted));
}

static void name_window(window_t *w)
{
    char name[2 * MPI_MAX_OBJECT_NAME] = "", copy[sizeof name];
    int length;
    check_name(w->win, "");
    snprintf(name, sizeof name, " 100%%s \"of\" rank %d", w->rank);
    memcpy(copy, name, sizeof name);
    MPI_Win_set_name(w->win, copy);
    memset(copy, 'x', sizeof copy - 1);
    check_name(w->win, name);
    MPI_Win_set_name(w->win, copy);
    MPI_Win_get_name(w->win, name, &length);
    CHECK(length >= 63 && length < MPI_MAX_OBJECT_NAME && strlen(name) == (size_t)length);
    CHECK_BYTES(name, copy, length);
}

static void rule(void)
{
    on_main_windows(CELL, name_window);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
