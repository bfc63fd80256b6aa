/* MPI-5.0 12.3.5, "Request-based RMA Communication Operations": any number of requests may be
 * outstanding, and they complete in the same calls as point-to-point requests. */
#include "window.h"

#include <string.h>

enum { REQUESTS = 2000 };

static void start_all_then_wait(window_t *w)
{
    static int64_t source[REQUESTS], got[REQUESTS];
    static MPI_Request requests[REQUESTS + 2];
    static MPI_Status statuses[REQUESTS + 2];
    int sender = -1, index;
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < REQUESTS; i++) {
        source[i] = 1000 * i + w->rank;
        MPI_Rput(&source[i], 1, MPI_INT64_T, w->next, cell_at(w, w->next, i), 1, MPI_INT64_T,
                 w->win, &requests[i]);
    }
    MPI_Irecv(&sender, 1, MPI_INT, w->previous, 0, w->comm, &requests[REQUESTS]);
    MPI_Isend(&w->rank, 1, MPI_INT, w->next, 0, w->comm, &requests[REQUESTS + 1]);
    MPI_Waitall(REQUESTS + 2, requests, statuses);
    CHECK_EQ(sender, w->previous);
    memset(source, 0, sizeof source);
    MPI_Win_flush(w->next, w->win);

    for (int i = 0; i < REQUESTS; i++) {
        got[i] = -1;
        MPI_Rget(&got[i], 1, MPI_INT64_T, w->next, cell_at(w, w->next, i), 1, MPI_INT64_T, w->win,
                 &requests[i]);
    }
    for (int i = 0; i < REQUESTS; i++) {
        MPI_Waitany(REQUESTS, requests, &index, MPI_STATUS_IGNORE);
        if (CHECK(index != MPI_UNDEFINED))
            CHECK_EQ(got[index], 1000 * index + w->rank);
    }
    MPI_Win_unlock_all(w->win);
}

static void rule(void)
{
    on_main_windows(REQUESTS * CELL, start_all_then_wait);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
