/* Between nodes a short notified put is one message, and nothing comes back. */
#include "counters.h"
#include "rules.h"

enum { TURNS = 50 };

static void count_messages(window_t *w)
{
    const int64_t value = 1;
    int count;
    begin(w, 1);
    MPIX_Win_get_num_notify(w->win, w->next, &count);
    meet(w->comm);
    counters_t before = counters_of(w);
    for (int turn = 1; turn <= TURNS; turn++) {
        put_cell_notify(w, &value, w->next, 0, 0);
        MPI_Win_flush_local(w->next, w->win);
        await_value(w, 0, turn);
    }
    counters_t used = counters_since(w, before);
    CHECK_EQ(used.messages, TURNS);
    CHECK_EQ(used.round_trips, 0);
    meet(w->comm);
    end(w);
}

static void rule(void)
{
    on_counted_window(WINDOW_ALLOCATE, CELL, count_messages);
    on_counted_window(WINDOW_DYNAMIC_MALLOC, CELL, count_messages);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
