/* Locks on oneself and on neighbours send no message, on any node, from the first. Once a lock-all
 * has come and gone they cost one switch of the global lock, and then nothing again. */
#include "counters.h"
#include "window.h"

#include <stdlib.h>

enum { ROUNDS = 20 };

static void add_under_near_locks(window_t *w)
{
    MPI_Comm node = node_comm();
    int count;
    MPI_Comm_size(node, &count);
    int *near = allocate(count * sizeof *near);
    MPI_Allgather(&w->rank, 1, MPI_INT, near, 1, MPI_INT, node);
    for (int i = 0; i < ROUNDS * count; i++) {
        int target = near[i % count];
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        int64_t value = read_cell(w, target, 0) + 1;
        put_cell(w, &value, target, 0);
        MPI_Win_unlock(target, w->win);
    }
    meet(w->comm);
    free(near);
}

static int64_t messages_of_near_locks(window_t *w)
{
    counters_t before = counters_of(w);
    meet(w->comm);
    add_under_near_locks(w);
    return counters_since(w, before).messages;
}

static void count_messages(window_t *w)
{
    CHECK_EQ(messages_of_near_locks(w), 0);
    meet(w->comm);
    MPI_Win_lock_all(0, w->win);
    int64_t after_one_pass = read_cell(w, w->rank, 0);
    MPI_Win_unlock_all(w->win);
    meet(w->comm);
    /* A node's leader sends two messages to its parent, and two to each of its two children. */
    CHECK(messages_of_near_locks(w) <= 6);
    CHECK_EQ(messages_of_near_locks(w), 0);
    window_settle(w);
    CHECK(after_one_pass >= ROUNDS);
    CHECK_EQ(w->cells[0], 3 * after_one_pass);
}

static void rule(void)
{
    on_counted_window(WINDOW_ALLOCATE, CELL, count_messages);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
