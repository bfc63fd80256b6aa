/* MPI-5.0 19.3.4, "Transfer of Handles": MPI_Win_f2c undoes MPI_Win_c2f, for the null handle too.
 */
#include "window.h"

/* The standard ABI has these two in their place. */
#ifdef MPI_ABI_VERSION
#define MPI_Win_c2f MPI_Win_toint
#define MPI_Win_f2c MPI_Win_fromint
#endif

static void convert_handle(window_t *w)
{
    int null = MPI_Win_c2f(MPI_WIN_NULL), handle = MPI_Win_c2f(w->win);
    CHECK(handle != null);
    CHECK(MPI_Win_f2c(null) == MPI_WIN_NULL);
    CHECK(MPI_Win_f2c(handle) == w->win);
    check_untouched_and_usable(w);
}

static void rule(void)
{
    on_main_windows(2 * CELL, convert_handle);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
