/* The order that collectives give. In each, rank 0 puts and rank 1 loads. */
#include "twins.h"

#include <stddef.h>

static void broadcast_flows_from_its_root(void)
{
    int word = 0;
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        /* fault: broadcast */
        PUT_AND_FLUSH();
    MPI_Bcast(&word, 1, MPI_INT, is_right ? 0 : 2, MPI_COMM_WORLD);
    /* fault: broadcast */
    LOAD(cells[0]);
    MPI_Win_unlock_all(win);
}

static void reduction_flows_to_its_root(void)
{
    int sum;
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        /* fault: reduction */
        PUT_AND_FLUSH();
    MPI_Reduce(&one, &sum, 1, MPI_INT, MPI_SUM, is_right ? 1 : 2, MPI_COMM_WORLD);
    /* fault: reduction */
    LOAD(cells[0]);
    MPI_Win_unlock_all(win);
}

static void barrier_orders_from_its_start(void)
{
    MPI_Request request;
    MPI_Win_lock_all(0, win);
    if (!is_right)
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
    if (rank == 0)
        /* fault: nonblocking */
        PUT_AND_FLUSH();
    if (is_right)
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    /* fault: nonblocking */
    LOAD(cells[0]);
    MPI_Win_unlock_all(win);
}

static void part_of_the_job(void)
{
    int sum;
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, rank == (is_right ? 2 : 0), -rank, &part);
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        /* fault: part */
        PUT_AND_FLUSH();
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, part);
    /* fault: part */
    LOAD(cells[0]);
    MPI_Win_unlock_all(win);
    MPI_Comm_free(&part);
}

static void intercommunicator(void)
{
    MPI_Comm part, bridge;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0, -rank, &part);
    MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, rank == 0 ? 2 : 0, 0, &bridge);
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        /* fault: intercommunicator */
        PUT_AND_FLUSH();
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_BYTE, is_right, 0, bridge);
    else if (rank == (is_right ? 1 : 2))
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, bridge, MPI_STATUS_IGNORE);
    /* fault: intercommunicator */
    LOAD(cells[0]);
    MPI_Barrier(bridge);
    if (rank == 0)
        PUT_AND_FLUSH();
    MPI_Win_unlock_all(win);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&part);
}

twin_fn *const collective_twins[] = {broadcast_flows_from_its_root,
                                     reduction_flows_to_its_root,
                                     barrier_orders_from_its_start,
                                     part_of_the_job,
                                     intercommunicator,
                                     NULL};
