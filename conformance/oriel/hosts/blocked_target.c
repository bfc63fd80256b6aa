/* A target that is blocked inside the host serves requests, whichever call it waits in. The test
 * runs with ORIEL_AGENT=off, so that only the hook could serve them; it hangs otherwise. */
#include "counters.h"

#include <time.h>

enum { TICKETS = 20 };
enum { RECV, WAIT, TEST, PROBE, IPROBE, SSEND, BARRIER, BCAST, ALLREDUCE, ALLTOALL, CALLS };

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

/* Rank 1 cannot leave this before rank 0 has entered it. */
static void meet_in(int call, int rank)
{
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request;
    int sent[2] = {0, 0}, got[2], is_done = 0;
    if (call == BARRIER) {
        MPI_Barrier(world);
    } else if (call == BCAST) {
        MPI_Bcast(sent, 1, MPI_INT, 0, world);
    } else if (call == ALLREDUCE) {
        MPI_Allreduce(sent, got, 1, MPI_INT, MPI_SUM, world);
    } else if (call == ALLTOALL) {
        MPI_Alltoall(sent, 1, MPI_INT, got, 1, MPI_INT, world);
    } else if (rank == (call == SSEND)) {
        MPI_Ssend(sent, 1, MPI_INT, 1 - rank, 0, world);
    } else if (call == WAIT || call == TEST) {
        MPI_Irecv(got, 1, MPI_INT, 0, 0, world, &request);
        while (call == TEST && !is_done)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        if (call == PROBE)
            MPI_Probe(0, 0, world, MPI_STATUS_IGNORE);
        while (call == IPROBE && !is_done)
            MPI_Iprobe(0, 0, world, &is_done, MPI_STATUS_IGNORE);
        MPI_Recv(got, 1, MPI_INT, 1 - rank, 0, world, MPI_STATUS_IGNORE);
    }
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
    for (int call = 0; call < CALLS; call++) {
        if (rank == 0)
            draw_tickets((long)call * TICKETS, win);
        meet_in(call, rank);
    }
    MPI_Win_free(&win);
    REQUIRE(rank == 0 || counter == (long)CALLS * TICKETS);
    return MPI_Finalize();
}
