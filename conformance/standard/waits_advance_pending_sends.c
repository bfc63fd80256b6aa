/* MPI-5.0 12.7.3, "Progress": a rank that waits or polls in a window routine still advances its
 * own pending send, which here its peer must receive first. A strided send needs the sender. */
#include "window.h"

#include <sched.h>
#include <stdlib.h>

enum { INTS = 1 << 18 };
typedef enum way { BY_TEST, BY_WAIT, BY_FENCE, WAYS } way_t;

static void send_and_wait(window_t *w, way_t way, MPI_Group peer, int *message)
{
    MPI_Datatype strided;
    MPI_Request sent;
    MPI_Type_vector(INTS, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    for (int i = 0; i < INTS; i++)
        message[2 * i] = i + way;
    MPI_Isend(message, 1, strided, 1, 0, w->comm, &sent);
    if (way == BY_FENCE)
        MPI_Win_fence(0, w->win);
    else
        MPI_Win_post(peer, 0, w->win);
    if (way == BY_WAIT)
        MPI_Win_wait(w->win);
    for (int done = 0; way == BY_TEST && !done; sched_yield())
        MPI_Win_test(w->win, &done);
    CHECK_EQ(w->cells[0], way + 1);
    await(&sent);
    MPI_Type_free(&strided);
}

static void receive_and_close(window_t *w, way_t way, MPI_Group peer, int *message)
{
    int64_t sent = way + 1;
    MPI_Request received;
    if (way != BY_FENCE)
        MPI_Win_start(peer, 0, w->win);
    put_cell(w, &sent, 0, 0);
    MPI_Irecv(message, INTS, MPI_INT, 0, 0, w->comm, &received);
    await(&received);
    if (way == BY_FENCE)
        MPI_Win_fence(0, w->win);
    else
        MPI_Win_complete(w->win);
    for (int i = 0; i < INTS; i++)
        CHECK_EQ(message[i], i + way);
}

static void wait_each_way(window_t *w)
{
    int other = w->rank == 0, *message = allocate(2 * INTS * sizeof *message);
    MPI_Group peer = group_of(w, 1, &other);
    for (way_t way = 0; way < WAYS; way++) {
        if (way == BY_FENCE)
            MPI_Win_fence(0, w->win);
        if (w->rank == 0)
            send_and_wait(w, way, peer, message);
        else if (w->rank == 1)
            receive_and_close(w, way, peer, message);
        else if (way == BY_FENCE)
            MPI_Win_fence(0, w->win);
    }
    MPI_Group_free(&peer);
    free(message);
}

static void rule(void)
{
    if (world_size > 1)
        on_main_windows(2 * CELL, wait_each_way);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
