/* Many requests at once cost a fixed amount each, and freed ones are reclaimed.
 *
 *   many_requests waited|freed */
#include "long_window.h"

#include <malloc.h>
#include <oriel/notify.h>
#include <string.h>

enum { REQUESTS = 60000, STEP = 7919, BURST = 500, ROUNDS = 200, WARM_UP = 10 };

static int rank;

/* The requests fall due in an order unlike that in which they were made. If each completion took a
 * pass over all of them, this would not end within the test's timeout. */
static void wait_for_each(MPI_Win win)
{
    static MPI_Request requests[REQUESTS];
    const long one = 1;
    MPIX_Win_create_notify(win, 1);
    MPI_Win_lock_all(0, win);
    for (long i = 0; i < REQUESTS; i++) {
        int turn = (int)(i * STEP % REQUESTS);
        MPIX_Win_get_notify_request(win, 0, turn + 1, &requests[turn]);
    }
    for (int turn = 0; turn < REQUESTS; turn++) {
        int is_early = false;
        if (turn % 100 == 0) /* a host may give up the core in each test that fails */
            MPI_Test(&requests[turn], &is_early, MPI_STATUS_IGNORE);
        REQUIRE(!is_early);
        MPIX_Put_notify(&one, 1, MPI_LONG, rank, 0, 1, MPI_LONG, 0, win);
        MPI_Win_flush(rank, win);
        MPI_Wait(&requests[turn], MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(win);
    MPIX_Win_free_notify(win);
}

static long heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

/* A flush completes the gets, so the program never tests or waits for a request. */
static void free_each(MPI_Win win)
{
    long before = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    for (int round = 0; round < ROUNDS; round++) {
        long got[BURST] = {0};
        for (int i = 0; i < BURST; i++) {
            MPI_Request request;
            MPI_Rget(&got[i], 1, MPI_LONG, 1, 0, 1, MPI_LONG, win, &request);
            MPI_Request_free(&request);
        }
        MPI_Win_flush(1, win);
        for (int i = 0; i < BURST; i++)
            REQUIRE(got[i] == 5);
        before = round == WARM_UP ? heap_bytes() : before;
    }
    REQUIRE(heap_bytes() - before < 16L * BURST * ROUNDS);
    MPI_Win_unlock(1, win);
}

int main(int argc, char **argv)
{
    long *cell;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    REQUIRE(argc == 2);
    MPI_Win win = window_of_longs(MPI_COMM_WORLD, 1, &cell);
    *cell = 5;
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "waited") == 0)
        wait_for_each(win);
    else if (rank == 0)
        free_each(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
