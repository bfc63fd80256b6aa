/* What differs between the three ABIs: handles as integers, assertion bits, lock kinds, error
 * classes and predefined keys. An argument is a
 * piece of the path of the MPI library that must be the one in use. */
#include "long_window.h"
#include "newer.h"
#include "process.h"

static void handles_survive_as_integers(MPI_Win win, MPI_Win other)
{
    REQUIRE(MPI_Win_toint(win) != MPI_Win_toint(other));
    REQUIRE(MPI_Win_toint(win) != MPI_Win_toint(MPI_WIN_NULL));
    REQUIRE(MPI_Win_fromint(MPI_Win_toint(win)) == win);
    REQUIRE(MPI_Win_fromint(MPI_Win_toint(other)) == other);
    REQUIRE(MPI_Win_fromint(MPI_Win_toint(MPI_WIN_NULL)) == MPI_WIN_NULL);
#ifdef MPI_ABI
    /* MPI-5.0 20.4.5: a predefined handle keeps its value, and no other falls among those. */
    REQUIRE(MPI_Win_toint(MPI_WIN_NULL) == (int)(intptr_t)MPI_WIN_NULL);
    REQUIRE(MPI_Win_toint(win) < 0 || MPI_Win_toint(win) >= 4096);
#else
    REQUIRE(MPI_Win_f2c(MPI_Win_c2f(win)) == win);
    REQUIRE(MPI_Win_f2c(MPI_Win_c2f(MPI_WIN_NULL)) == MPI_WIN_NULL);
#endif
}

static void constants_keep_their_meaning(MPI_Win win, const long *cells)
{
    const long one = 1;
    int found, *flavor, *model;
    void *base;
    MPI_Win_get_attr(win, MPI_WIN_BASE, &base, &found);
    REQUIRE(found && base == cells);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    REQUIRE(found && *flavor == MPI_WIN_FLAVOR_ALLOCATE);
    MPI_Win_get_attr(win, MPI_WIN_MODEL, &model, &found);
    REQUIRE(found && *model == MPI_WIN_UNIFIED);

    REQUIRE(MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSTORE, win) == MPI_SUCCESS);
    REQUIRE(MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win) == MPI_SUCCESS);
    REQUIRE(MPI_Win_fence(MPI_MODE_NOSUCCEED | MPI_MODE_NOPUT, win) == MPI_SUCCESS);
    REQUIRE_CLASS(MPI_Put(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win), MPI_ERR_RMA_SYNC);
    REQUIRE_CLASS(MPI_Win_lock(-1, 0, 0, win), MPI_ERR_LOCKTYPE);

    REQUIRE(MPI_Win_lock(MPI_LOCK_SHARED, 0, MPI_MODE_NOCHECK, win) == MPI_SUCCESS);
    REQUIRE(MPI_Put(&one, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win) == MPI_SUCCESS);
    REQUIRE_CLASS(MPI_Put(&one, 1, MPI_LONG, 99, 0, 1, MPI_LONG, win), MPI_ERR_RANK);
    REQUIRE_CLASS(MPI_Put(&one, 1, MPI_LONG, 0, 1, 1, MPI_LONG, win), MPI_ERR_RMA_RANGE);
    REQUIRE(MPI_Win_unlock(0, win) == MPI_SUCCESS);
    REQUIRE_CLASS(MPI_Win_attach(win, &found, sizeof found), MPI_ERR_RMA_FLAVOR);
}

int main(int argc, char **argv)
{
    long *cells, *other_cells;
    MPI_Init(&argc, &argv);
    REQUIRE(argc < 2 || mapped_files_named(argv[1]) == 1);
    MPI_Win win = window_of_longs(MPI_COMM_WORLD, 1, &cells);
    MPI_Win other = window_of_longs(MPI_COMM_WORLD, 1, &other_cells);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    handles_survive_as_integers(win, other);
    constants_keep_their_meaning(win, cells);
    require_working(MPI_Win_fromint(MPI_Win_toint(win)), MPI_COMM_WORLD);
    MPI_Win_free(&other);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
