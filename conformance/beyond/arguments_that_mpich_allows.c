/* Beyond MPI-5.0 12.3 and 12.5.3, as programs written for MPICH expect: MPI_PROC_NULL may be
 * locked and flushed, types need not match when counts are zero, and MPI_CHAR may be summed. */
#include "window.h"

static void use_lenient_arguments(window_t *w)
{
    const char three = 3;
    MPI_Aint at = byte_at(w, w->next, 0);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    CHECK_OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, MPI_PROC_NULL, 0, w->win));
    CHECK_OK(MPI_Put(&three, 1, MPI_CHAR, MPI_PROC_NULL, 0, 1, MPI_CHAR, w->win));
    CHECK_OK(MPI_Win_flush(MPI_PROC_NULL, w->win));
    CHECK_OK(MPI_Win_unlock(MPI_PROC_NULL, w->win));

    epoch_open(w, w->next);
    CHECK_OK(MPI_Put(NULL, 0, MPI_INT, w->next, at, 0, MPI_DOUBLE, w->win));
    CHECK_OK(MPI_Accumulate(NULL, 0, MPI_INT, w->next, at, 0, MPI_DOUBLE, MPI_SUM, w->win));
    for (int i = 0; i < 2; i++)
        CHECK_OK(MPI_Accumulate(&three, 1, MPI_CHAR, w->next, at, 1, MPI_CHAR, MPI_SUM, w->win));
    epoch_close(w, w->next);
    CHECK_EQ(w->base[0], 6);
}

static void rule(void)
{
    on_main_windows(2 * CELL, use_lenient_arguments);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
