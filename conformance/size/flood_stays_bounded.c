/* Beyond the standard: ten million operations with no flush, at a target that is frozen at first,
 * all take effect, and the peak memory of neither side grows by 64 MiB. */
#include "process.h"
#include "window.h"

#include <signal.h>
#include <time.h>

enum { OPERATIONS = 10000000, CELLS = 1000, BOUND_KIB = 64 << 10, FROZEN_NS = 300000000 };

/* Stops every thread of this process, helpers too, until a timer wakes it. */
static void freeze(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    const struct itimerspec period = {{0, FROZEN_NS}, {0, FROZEN_NS}};
    timer_t timer;
    if (!CHECK_EQ(timer_create(CLOCK_MONOTONIC, &event, &timer), 0))
        return;
    timer_settime(timer, 0, &period, NULL);
    raise(SIGSTOP);
    timer_delete(timer);
}

static void flood(window_t *w)
{
    const int64_t one = 1;
    int target = w->size - 1;
    int64_t peak = process_figure("VmHWM");
    if (w->rank == target)
        freeze();
    if (w->rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win);
        for (int i = 0; i < OPERATIONS; i++)
            add_to_cell(w, &one, target, i % CELLS);
        MPI_Win_unlock(target, w->win);
    }
    window_settle(w);
    for (int i = 0; w->rank == target && i < CELLS; i++)
        CHECK_EQ(w->cells[i], OPERATIONS / CELLS);
    int64_t grown = process_figure("VmHWM") - peak;
    check_case("grew by %lld KiB", (long long)grown);
    CHECK(peak > 0 && grown < BOUND_KIB);
}

static void rule(void)
{
    on_window(WINDOW_CREATE_MALLOC, CELLS * CELL, MPI_INFO_NULL, flood);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
