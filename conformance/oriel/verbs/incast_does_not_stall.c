/* Many origins send long accumulates to one target at once. It must never run out of receive
 * buffers, for each "receiver not ready" stalls its sender for a millisecond. The counter is the
 * device's, which all ranks and the host share. */
#include "rxe.h"
#include "window.h"

#include <stdlib.h>

enum { BYTES = 1 << 20, CELLS = BYTES / CELL };

static void accumulate(const window_t *w, const int64_t *ones, int cells)
{
    if (w->rank > 0) {
        MPI_Accumulate(ones, cells, MPI_INT64_T, 0, 0, cells, MPI_INT64_T, MPI_SUM, w->win);
        MPI_Win_flush(0, w->win);
    }
    meet(w->comm);
}

static void crowd_rank_0(window_t *w)
{
    int64_t *ones = allocate(BYTES);
    for (int i = 0; i < CELLS; i++)
        ones[i] = 1;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    accumulate(w, ones, 1); /* connects */
    int64_t before = rxe_counter("send_rnr_err");
    meet(w->comm);
    accumulate(w, ones, CELLS);
    CHECK_EQ(rxe_counter("send_rnr_err") - before, 0);
    MPI_Win_unlock_all(w->win);
    window_settle(w);
    if (w->rank == 0)
        CHECK_EQ(w->cells[CELLS - 1], w->size - 1);
    free(ones);
}

static void rule(void)
{
    on_window(WINDOW_CREATE_MALLOC, BYTES, MPI_INFO_NULL, crowd_rank_0);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
