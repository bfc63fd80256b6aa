/* A target that is blocked inside the host serves requests. The test runs with ORIEL_AGENT=off
 * where the host has a progress hook, so that nothing else could serve them; it hangs otherwise. */
#include "counters.h"

#include <time.h>

enum { TICKETS = 100 };

static void draw_tickets(long first, MPI_Win win)
{
    /* The target should have left Oriel, whose own waits would serve the requests. */
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    long long messages = oriel_count(win, "oriel_messages");
    for (long expected = first, one = 1, ticket; expected < first + TICKETS; expected++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Fetch_and_op(&one, &ticket, MPI_LONG, 1, 0, MPI_SUM, win);
        MPI_Win_unlock(1, win);
        REQUIRE(ticket == expected);
    }
    REQUIRE(oriel_count(win, "oriel_messages") >= messages + TICKETS);
}

int main(int argc, char **argv)
{
    int rank;
    long counter = 0; /* on the stack, where no neighbour can map it */
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(&counter, sizeof counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    require_oriel(win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        draw_tickets(0, win);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        draw_tickets(TICKETS, win);
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&win);
    REQUIRE(rank == 0 || counter == 2 * TICKETS);
    return MPI_Finalize();
}
