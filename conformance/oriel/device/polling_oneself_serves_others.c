/* A rank that polls its own window serves what has arrived within a few rounds, whichever call it
 * polls with. This runs without a progress thread, which would serve it too. Every flush then
 * serves, so the polling makes none. */
#include "window.h"

#include <sched.h>

enum { POLLER, WRITER };
enum { FLAGS = 5, ROUNDS = 8, WARM_ROUNDS = 300 };

typedef enum way { FETCH, SWAP, GET, REQUEST, LONG_FETCH, LOCK_AND_LOAD, WAYS } way_t;

static way_t way;
static int flags;     /* that the loop goes round */
static int64_t *turn; /* in shared memory, so that the ranks take turns outside MPI */

static void read_own(const window_t *w, int flag)
{
    static int64_t values[2];
    static const int64_t never = -1;
    MPI_Aint at = cell_at(w, POLLER, flag);
    MPI_Request request;
    if (way == FETCH) {
        MPI_Fetch_and_op(NULL, values, MPI_INT64_T, POLLER, at, MPI_NO_OP, w->win);
    } else if (way == SWAP) {
        MPI_Compare_and_swap(&never, &never, values, MPI_INT64_T, POLLER, at, w->win);
    } else if (way == GET) {
        get_cell(w, values, POLLER, flag);
    } else if (way == REQUEST) {
        MPI_Rget(values, 1, MPI_INT64_T, POLLER, at, 1, MPI_INT64_T, w->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (way == LONG_FETCH) {
        MPI_Get_accumulate(NULL, 0, MPI_INT64_T, values, 2, MPI_INT64_T, POLLER, at, 2, MPI_INT64_T,
                           MPI_NO_OP, w->win);
    } else {
        MPI_Win_unlock(POLLER, w->win);
        MPI_Win_lock(MPI_LOCK_SHARED, POLLER, 0, w->win);
    }
}

static void poll_for(const window_t *w, int rounds)
{
    for (int i = 0; i < rounds * flags; i++)
        read_own(w, i % flags);
}

static void await_turn(int rank)
{
    while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != rank)
        sched_yield();
}

static void raise_flag(window_t *w)
{
    static const int64_t one = 1;
    MPI_Win_lock(MPI_LOCK_SHARED, POLLER, 0, w->win);
    if (w->rank == WRITER)
        read_cell(w, POLLER, 0);
    meet(w->comm);
    if (w->rank == POLLER) {
        poll_for(w, WARM_ROUNDS);
        __atomic_store_n(turn, WRITER, __ATOMIC_RELEASE);
        await_turn(POLLER);
        poll_for(w, ROUNDS);
        CHECK_EQ(w->cells[0], 1);
    } else if (w->rank == WRITER) {
        await_turn(WRITER);
        add_to_cell(w, &one, POLLER, 0);
        MPI_Win_flush_local(POLLER, w->win);
        __atomic_store_n(turn, POLLER, __ATOMIC_RELEASE);
    }
    MPI_Win_unlock(POLLER, w->win);
}

static void in_every_way(window_t *shared)
{
    MPI_Aint size;
    int unit;
    MPI_Win_shared_query(shared->win, POLLER, &size, &unit, (void *)&turn);
    for (way = 0; way < WAYS; way++) {
        for (flags = 1; flags <= FLAGS; flags += FLAGS - 1) {
            check_case("way %d, %d flags", way, flags);
            on_window(WINDOW_CREATE_STATIC, (MPI_Aint)(FLAGS + 1) * CELL, MPI_INFO_NULL,
                      raise_flag);
        }
    }
}

static void rule(void)
{
    on_window(WINDOW_SHARED, CELL, MPI_INFO_NULL, in_every_way);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
