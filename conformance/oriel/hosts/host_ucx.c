/* A host that carries its own messages by UCX, in whatever version it brings, shares that one copy
 * with Oriel. Its traffic and Oriel's are both intact when they overlap. */
#include "long_window.h"
#include "process.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1 << 17, ROUNDS = 8 };

static long outgoing[CELLS], incoming[CELLS];

static void fill(long seed)
{
    for (int i = 0; i < CELLS; i++)
        outgoing[i] = seed + i;
}

static void require_filled(const long *cells, long seed)
{
    for (int i = 0; i < CELLS; i++)
        REQUIRE(cells[i] == seed + i);
}

static void exchange_by_host(int rank)
{
    fill(rank);
    MPI_Sendrecv(outgoing, CELLS, MPI_LONG, 1 - rank, 0, incoming, CELLS, MPI_LONG, 1 - rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require_filled(incoming, 1 - rank);
}

static void exchange_both_ways_at_once(int rank, int round, MPI_Win win, const long *cells)
{
    MPI_Request requests[2];
    fill(10 * round + rank);
    MPI_Win_fence(0, win);
    MPI_Irecv(incoming, CELLS, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(outgoing, CELLS, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Put(outgoing, CELLS, MPI_LONG, 1 - rank, 0, CELLS, MPI_LONG, win);
    MPI_Win_fence(0, win);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    require_filled(incoming, 10 * round + 1 - rank);
    require_filled(cells, 10 * round + 1 - rank);
}

int main(int argc, char **argv)
{
    int rank;
    long *cells;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange_by_host(rank);
    void *hosts_ucx = dlopen("libucp.so.0", RTLD_NOLOAD | RTLD_LAZY);
    REQUIRE(hosts_ucx != NULL);
    const char *(*version)(void) = dlsym(hosts_ucx, "ucp_get_version_string");
    REQUIRE(version != NULL);
    printf("the host brought UCX %s\n", version());

    MPI_Win win = window_of_longs(MPI_COMM_WORLD, CELLS, &cells);
    REQUIRE(mapped_files_named("/libucp.so") == 1 && mapped_files_named("/libucs.so") == 1);
    for (int round = 0; round < ROUNDS; round++)
        exchange_both_ways_at_once(rank, round, win, cells);
    MPI_Win_free(&win);
    exchange_by_host(rank);
    return MPI_Finalize();
}
