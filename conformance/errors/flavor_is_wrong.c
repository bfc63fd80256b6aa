/* MPI-5.0 12.6.2, "Error Classes": attach and detach need a dynamic window, and a shared query any
 * other kind. The wrong one gives MPI_ERR_RMA_FLAVOR. */
#include "window.h"

static void use_as_other_flavor(window_t *w)
{
    static int64_t region;
    int unit;
    void *base;
    MPI_Aint size;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    if (window_is_dynamic(w)) {
        CHECK_CLASS(MPI_Win_shared_query(w->win, 0, &size, &unit, &base), MPI_ERR_RMA_FLAVOR);
    } else {
        CHECK_CLASS(MPI_Win_attach(w->win, &region, sizeof region), MPI_ERR_RMA_FLAVOR);
        CHECK_CLASS(MPI_Win_detach(w->win, w->base), MPI_ERR_RMA_FLAVOR);
    }
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_every_window(2 * CELL, use_as_other_flavor);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
