/* Beyond MPI-5.0 11.6.2, which asks only that a blocked thread block no other: while one thread
 * streams long puts, another's short puts and flushes to the same target finish before the stream
 * ends. */
#include "window.h"
#include "workers.h"

#include <sched.h>
#include <stdatomic.h>

enum { BYTES = 1 << 20, SHORT_PUTS = 5, STREAMED_MAX = 3000 };

static atomic_int streamed;
static atomic_bool is_done;

static void stream_or_cut_in(const window_t *w, int thread)
{
    static const char data[BYTES];
    for (; thread == 0 && !is_done && streamed < STREAMED_MAX; streamed++)
        MPI_Put(data, BYTES, MPI_BYTE, w->next, byte_at(w, w->next, CELL), BYTES, MPI_BYTE, w->win);
    for (int64_t value = 1; thread == 1 && value <= SHORT_PUTS; value++) {
        for (int seen = streamed; streamed == seen && seen < STREAMED_MAX;)
            sched_yield();
        put_cell(w, &value, w->next, 0);
        MPI_Win_flush(w->next, w->win);
    }
    if (thread == 1) {
        CHECK(streamed < STREAMED_MAX);
        is_done = true;
    }
}

static void share_a_target(window_t *w)
{
    streamed = 0;
    is_done = false;
    if (w->rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
        in_threads(2, w, stream_or_cut_in);
        MPI_Win_unlock(w->next, w->win);
    }
    window_settle(w);
    CHECK_EQ(w->cells[0], w->previous == 0 ? SHORT_PUTS : 0);
}

static void rule(void)
{
    if (world_size == 1)
        return;
    on_window(WINDOW_CREATE_MALLOC, BYTES + CELL, MPI_INFO_NULL, share_a_target);
    on_window(WINDOW_DYNAMIC_MALLOC, BYTES + CELL, MPI_INFO_NULL, share_a_target);
}

int main(int argc, char **argv)
{
    return check_run_threaded(argc, argv, rule);
}
