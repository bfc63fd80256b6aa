/* Beyond MPI-5.0 12.7.3: a put that is never flushed still arrives, whatever its origin does next
 * and while its target polls with plain loads. The target answers with a put of its own. */
#include "placement.h"

#include <sched.h>
#include <time.h>

enum { LOADS, SYNCS, PROBES, OTHER_FLUSHES, PASTIMES, GIVE_UP_SECONDS = 20 };

static void await_round(const window_t *w, int64_t round, int pastime)
{
    const volatile int64_t *cell = w->cells;
    int found;
    for (time_t start = time(NULL); *cell != round && time(NULL) - start < GIVE_UP_SECONDS;) {
        if (pastime == SYNCS)
            MPI_Win_sync(w->win);
        else if (pastime == PROBES)
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, w->comm, &found, MPI_STATUS_IGNORE);
        else if (pastime == OTHER_FLUSHES)
            MPI_Win_flush(w->rank, w->win);
        sched_yield();
        placement_refresh(w);
    }
    CHECK_EQ(*cell, round);
}

static void put_and_wait(window_t *w)
{
    MPI_Win_lock_all(0, w->win);
    for (int64_t round = 1; round <= 2 * PASTIMES && w->size > 1 && w->rank < 2; round++) {
        check_case("round %d", (int)round);
        if (w->rank == 1)
            await_round(w, round, LOADS);
        put_cell(w, &round, 1 - w->rank, 0);
        if (w->rank == 0)
            await_round(w, round, (int)round % PASTIMES);
        MPI_Win_flush(1 - w->rank, w->win);
    }
    MPI_Win_unlock_all(w->win);
}

static void rule(void)
{
    on_main_windows(CELL, put_and_wait);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
