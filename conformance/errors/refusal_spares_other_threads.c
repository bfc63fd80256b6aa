/* MPI-5.0 12.6, "Error Handling": one thread's access to memory that is not attached is reported to
 * that thread, and never to another that completes valid ones meanwhile. One that its thread never
 * completes is reported by the flush of a thread that has nothing else to complete. */
#include "window.h"
#include "workers.h"

enum { ROUNDS = 100, UNATTACHED = 512 };

static const int64_t one = 1;
static int last_code;

static void put_and_flush(const window_t *w, int thread)
{
    for (int round = 0; round < ROUNDS; round++) {
        int code = put_cell(w, &one, w->next, thread == 0 ? 0 : UNATTACHED);
        code = code != MPI_SUCCESS ? code : MPI_Win_flush(w->next, w->win);
        CHECK_CLASS(code, thread == 0 ? MPI_SUCCESS : MPI_ERR_RMA_RANGE);
    }
}

static void put_and_leave(const window_t *w, int thread)
{
    if (thread == 1)
        last_code = put_cell(w, &one, w->next, UNATTACHED);
}

static void refuse_beside_others(window_t *w)
{
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    in_threads(2, w, put_and_flush);
    in_threads(2, w, put_and_leave);
    CHECK_CLASS(last_code != MPI_SUCCESS ? last_code : MPI_Win_flush_all(w->win),
                MPI_ERR_RMA_RANGE);
    CHECK_OK(MPI_Win_unlock_all(w->win));
}

static void rule(void)
{
    on_window(WINDOW_DYNAMIC_MALLOC, CELL, MPI_INFO_NULL, refuse_beside_others);
}

int main(int argc, char **argv)
{
    return check_run_threaded(argc, argv, rule);
}
