/* Many origins and threads on one counter. */
#include "rules.h"
#include "workers.h"

enum { THREADS = 3, EACH = 200 };

static void add_many(const window_t *w)
{
    static const int64_t one = 1;
    for (int i = 0; i < EACH; i++)
        CHECK_OK(MPIX_Accumulate_notify(&one, 1, MPI_INT64_T, 0, cell_at(w, 0, 0), 1, MPI_INT64_T,
                                        MPI_SUM, 0, w->win));
}

/* Resets race with the increments and lose none, and the count is never ahead of the data. */
static void collect(const window_t *w, MPI_Count due)
{
    MPI_Count seen = 0, more = 0;
    while (seen < due && MPIX_Win_reset_notify_value(w->win, 0, &more) == MPI_SUCCESS) {
        seen += more;
        if (more > 0)
            CHECK(fetch_cell(w, MPI_NO_OP, 0, 0, 0) >= seen);
    }
    CHECK_EQ(seen, due);
}

static void origins_share_a_counter(window_t *w)
{
    begin(w, 1);
    add_many(w);
    if (w->rank == 0)
        collect(w, EACH * w->size);
    end(w);
    CHECK_EQ(value_of(w, 0), 0);
}

static void take_part(const window_t *w, int thread)
{
    if (thread < THREADS)
        add_many(w);
    else if (w->rank == 0)
        collect(w, EACH * THREADS * w->size);
}

static void threads_share_a_counter(window_t *w)
{
    begin(w, 1);
    in_threads(THREADS + 1, w, take_part);
    end(w);
    CHECK_EQ(value_of(w, 0), 0);
    CHECK_EQ(w->cells[0], w->rank == 0 ? EACH * THREADS * w->size : 0);
}

void crowd_rules(void)
{
    int level;
    MPI_Query_thread(&level);
    on_main_windows(CELL, origins_share_a_counter);
    if (level == MPI_THREAD_MULTIPLE)
        on_main_windows(CELL, threads_share_a_counter);
}
