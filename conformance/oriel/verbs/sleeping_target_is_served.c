/* Beyond MPI-5.0 12.7.3: a target that sleeps outside MPI is served, however its requests are
 * spaced. A wake-up that is lost leaves the origin waiting, and the target sees its count stand
 * still. Fetch-and-op needs the target's CPU even where a put does not. */
#include "window.h"

#include <unistd.h>

enum { WRITTEN, COUNTED, CELLS };
enum { ROUNDS = 1000, LOOK_MICROSECONDS = 100000, GIVE_UP_LOOKS = 40 };

static void make_requests(window_t *w)
{
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
    for (int64_t round = 1; round <= ROUNDS; round++) {
        put_cell(w, &round, 1, WRITTEN);
        MPI_Win_flush(1, w->win);
        CHECK_EQ(fetch_cell(w, MPI_SUM, 1, 1, COUNTED), round - 1);
        if (round % 4 == 0) /* up to 4 ms, to meet the target at each stage of falling asleep */
            usleep(1U << round / 4 % 13);
    }
    MPI_Win_unlock(1, w->win);
}

static void sleep_until_served(window_t *w)
{
    const volatile int64_t *counted = &w->cells[COUNTED];
    int64_t seen = 0;
    for (int looks = 0; seen < ROUNDS && looks < GIVE_UP_LOOKS; looks++) {
        usleep(LOOK_MICROSECONDS);
        if (*counted != seen)
            looks = 0;
        seen = *counted;
    }
    CHECK_EQ(seen, ROUNDS);
}

static void reach_sleeping_target(window_t *w)
{
    if (w->size < 2)
        return;
    int64_t zero = 0;
    epoch_open(w, w->next); /* connects, which can be slow */
    add_to_cell(w, &zero, w->next, COUNTED);
    epoch_close(w, w->next);
    if (w->rank == 0) {
        await_notice(w->comm, 1);
        make_requests(w);
    } else if (w->rank == 1) {
        notify(w->comm, 0);
        sleep_until_served(w);
    }
    window_settle(w);
    if (w->rank == 1)
        CHECK_EQ(w->cells[WRITTEN], ROUNDS);
}

static void rule(void)
{
    on_window(WINDOW_ALLOCATE, (MPI_Aint)CELLS * CELL, MPI_INFO_NULL, reach_sleeping_target);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
