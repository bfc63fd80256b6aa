/* MPI-5.0 11.6, "MPI and Threads": the threads of a rank may operate and flush at once in one
 * epoch. Here they draw tickets, each of which must be drawn once, and write cells of their own. */
#include "window.h"
#include "workers.h"

enum { THREADS = 8, DRAWS = 50, TICKETS = THREADS * DRAWS };
static int64_t tickets[TICKETS];

static void draw(const window_t *w, int thread)
{
    for (int i = 0; i < DRAWS; i++) {
        int64_t got = -1, *ticket = &tickets[thread * DRAWS + i];
        MPI_Request request;
        *ticket = fetch_cell(w, MPI_SUM, 1, w->next, THREADS);
        put_cell(w, ticket, w->next, thread);
        MPI_Win_flush_all(w->win);
        MPI_Rget(&got, 1, MPI_INT64_T, w->next, cell_at(w, w->next, thread), 1, MPI_INT64_T, w->win,
                 &request);
        await(&request);
        CHECK_EQ(got, *ticket);
    }
}

static void draw_in_threads(window_t *w)
{
    int drawn[TICKETS] = {0};
    epoch_choose(w, EPOCH_LOCK_ALL);
    epoch_open(w, w->next);
    in_threads(THREADS, w, draw);
    epoch_close(w, w->next);
    CHECK_EQ(w->cells[THREADS], TICKETS);
    for (int i = 0; i < TICKETS; i++)
        CHECK(tickets[i] >= 0 && tickets[i] < TICKETS && drawn[tickets[i]]++ == 0);
}

static void rule(void)
{
    on_main_windows((THREADS + 2) * CELL, draw_in_threads);
}

int main(int argc, char **argv)
{
    return check_run_threaded(argc, argv, rule);
}
