/* On the message route lock-all sends nothing after the first, a flush-all costs only the targets
 * with work outstanding, and a fence costs a logarithm of the ranks plus the targets touched. */
#include "counters.h"
#include "window.h"

static const int64_t one = 1;

static void touch_all_and_flush(window_t *w)
{
    for (int target = 0; target < w->size; target++)
        add_to_cell(w, &one, target, 0);
    MPI_Win_flush_all(w->win);
}

static void touch_one_and_flush(window_t *w)
{
    add_to_cell(w, &one, w->next, 0);
    MPI_Win_flush_all(w->win);
    MPI_Win_flush_all(w->win);
}

static void fence(window_t *w)
{
    MPI_Win_fence(0, w->win);
}

static void touch_one_and_fence(window_t *w)
{
    add_to_cell(w, &one, w->next, 0);
    MPI_Win_fence(0, w->win);
}

static void count_passive(window_t *w)
{
    MPI_Win_lock_all(0, w->win);
    MPI_Win_unlock_all(w->win);
    meet(w->comm);
    counters_t before = counters_of(w);
    MPI_Win_lock_all(0, w->win);
    MPI_Win_flush_all(w->win);
    MPI_Win_flush_local_all(w->win);
    MPI_Win_unlock_all(w->win);
    MPI_Win_lock_all(0, w->win);
    CHECK_EQ(counters_since(w, before).messages, 0);

    counters_t used = cost_of(w, touch_all_and_flush);
    CHECK_EQ(used.messages, w->size - 1);
    CHECK_EQ(used.round_trips, 1);
    used = cost_of(w, touch_one_and_flush);
    CHECK_EQ(used.messages, 1);
    CHECK_EQ(used.round_trips, 1);
    MPI_Win_unlock_all(w->win);
}

static void count_messages(window_t *w)
{
    int steps = 0;
    while (1 << steps < w->size)
        steps++;
    count_passive(w);
    meet(w->comm);
    CHECK(cost_of(w, fence).messages <= steps);
    CHECK(cost_of(w, touch_one_and_fence).messages <= steps + 1);
    CHECK_EQ(w->cells[0], TRIES * (w->size + 2));
}

static void rule(void)
{
    on_counted_window(WINDOW_ALLOCATE, 2 * CELL, count_messages);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
