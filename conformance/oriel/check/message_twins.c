/* The order that messages give. In each, rank 0 puts and rank 1 loads. */
#include "twins.h"

#include <stddef.h>

#define WORLD MPI_COMM_WORLD

static void tell(int to, int tag)
{
    MPI_Send(NULL, 0, MPI_BYTE, to, tag, WORLD);
}

static void hear(int from, int tag)
{
    MPI_Recv(NULL, 0, MPI_BYTE, from, tag, WORLD, MPI_STATUS_IGNORE);
}

/* Both are most often sent before the first is received. */
static void earlier_message_of_one_tag(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        tell(1, 0);
        /* fault: earlier_message */
        PUT_AND_FLUSH();
        tell(1, 0);
    } else if (rank == 1) {
        for (double start = MPI_Wtime(); MPI_Wtime() < start + 0.02;)
            continue;
        for (int i = 0; i <= is_right; i++)
            hear(0, 0);
        /* fault: earlier_message */
        LOAD(cells[0]);
        if (!is_right)
            hear(0, 0);
    }
    MPI_Win_unlock_all(win);
}

static void through_a_third_rank(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        /* fault: third_rank */
        PUT_AND_FLUSH();
        tell(2, 0);
    } else if (rank == 2) {
        if (is_right)
            hear(MPI_ANY_SOURCE, MPI_ANY_TAG);
        tell(1, 0);
        if (!is_right)
            hear(0, 0);
    } else {
        hear(2, 0);
        /* fault: third_rank */
        LOAD(cells[0]);
    }
    MPI_Win_unlock_all(win);
}

/* The later of two receives that could match the same messages completes first. */
static void receives_complete_out_of_order(void)
{
    MPI_Request requests[2];
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        tell(1, 5);
        /* fault: out_of_order */
        PUT_AND_FLUSH();
        tell(1, 5);
    } else if (rank == 1) {
        MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 5, WORLD, &requests[1]);
        MPI_Wait(&requests[is_right], MPI_STATUS_IGNORE);
        /* fault: out_of_order */
        LOAD(cells[0]);
        MPI_Wait(&requests[!is_right], MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(win);
}

static void persistent_requests(void)
{
    MPI_Request request;
    if (rank == 2)
        return;
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        MPI_Send_init(NULL, 0, MPI_BYTE, 1, 0, WORLD, &request);
    else
        MPI_Recv_init(NULL, 0, MPI_BYTE, 0, 0, WORLD, &request);
    for (int round = 0; round < 3; round++) {
        if (rank == 0 && round == 2 - is_right)
            /* fault: persistent */
            PUT_AND_FLUSH();
        MPI_Startall(1, &request);
        for (int index, is_done = 0; !is_done;)
            MPI_Testany(1, &request, &index, &is_done, MPI_STATUS_IGNORE);
        if (round == 1)
            /* fault: persistent */
            LOAD(cells[0]);
    }
    MPI_Request_free(&request);
    MPI_Win_unlock_all(win);
}

static void only_a_synchronous_send_waits(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        (is_right ? MPI_Ssend : MPI_Send)(NULL, 0, MPI_BYTE, 1, 0, WORLD);
        /* fault: synchronous */
        PUT_AND_FLUSH();
    } else if (rank == 1) {
        /* fault: synchronous */
        LOAD(cells[0]);
        hear(0, 0);
    }
    MPI_Win_unlock_all(win);
}

static void probes(void)
{
    MPI_Message message;
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        tell(1, 0);
        /* fault: probes */
        PUT_AND_FLUSH();
        tell(1, 0);
    } else if (rank == 1) {
        MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE);
        if (is_right)
            MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
        /* fault: probes */
        LOAD(cells[0]);
        MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        hear(0, 0);
    }
    MPI_Win_unlock_all(win);
}

static void cancelled_receive(void)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 9, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        /* fault: cancelled */
        PUT(&one, 1, 0);
        if (is_right)
            MPI_Win_flush(1, win);
        tell(1, 9);
    } else if (rank == 1) {
        hear(0, 9);
        /* fault: cancelled */
        LOAD(cells[0]);
    }
    MPI_Win_unlock_all(win);
}

static void receive_into_the_window(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        /* fault: received */
        PUT(&one, 1, is_right);
    if (rank == 2)
        MPI_Send(&one, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 1)
        /* fault: received */
        MPI_Recv(cells, 2, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

twin_fn *const message_twins[] = {
    earlier_message_of_one_tag, through_a_third_rank,          receives_complete_out_of_order,
    persistent_requests,        only_a_synchronous_send_waits, probes,
    cancelled_receive,          receive_into_the_window,       NULL};
