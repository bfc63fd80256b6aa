/* MPI-5.0 12.6.1, "Error Handlers": by default an error on one rank ends the whole job. Its
 * message must name the call, the window and the values. */
#include "window.h"

static void put_past_the_end(window_t *w)
{
    const int64_t sent = 1;
    MPI_Win_set_name(w->win, "halo %s");
    epoch_open(w, w->next);
    if (w->rank == 0)
        put_cell(w, &sent, w->next, 1000);
    epoch_close(w, w->next);
}

static void rule(void)
{
    on_window(WINDOW_ALLOCATE, 4000, MPI_INFO_NULL, put_past_the_end);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
