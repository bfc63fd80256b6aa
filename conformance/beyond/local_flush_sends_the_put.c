/* Beyond MPI-5.0 12.5.4: a put that is only flushed locally still arrives, while its origin is
 * blocked in a receive and its target polls with plain loads. */
#include "placement.h"

#include <sched.h>
#include <time.h>

enum { ROUNDS = 3, GIVE_UP_SECONDS = 10 };

static void put_then_block(window_t *w)
{
    const volatile int64_t *cell = w->cells;
    MPI_Win_lock_all(0, w->win);
    for (int64_t round = 1; round <= ROUNDS && w->size > 1; round++) {
        if (w->rank == 0) {
            put_cell(w, &round, 1, 0);
            MPI_Win_flush_local(1, w->win);
            MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, w->comm, MPI_STATUS_IGNORE);
            MPI_Win_flush(1, w->win);
        } else if (w->rank == 1) {
            for (time_t start = time(NULL);
                 *cell != round && time(NULL) - start < GIVE_UP_SECONDS;) {
                sched_yield();
                placement_refresh(w);
            }
            CHECK_EQ(*cell, round);
            MPI_Send(NULL, 0, MPI_BYTE, 0, 0, w->comm);
        }
    }
    MPI_Win_unlock_all(w->win);
}

static void rule(void)
{
    on_main_windows(2 * CELL, put_then_block);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
