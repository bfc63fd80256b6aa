/* One rank reaches another for the first time while every other rank is stopped, as under a
 * debugger. The ranks go round two nodes, and each of the two stops those on its own. */
#include "long_window.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ORIGIN = 4, TARGET = 7, RANKS_MAX = 64 };

static int rank, size, pids[RANKS_MAX];

static bool is_stopped(int pid)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "r");
    REQUIRE(file != NULL && fgets(text, sizeof text, file) != NULL);
    fclose(file);
    return strrchr(text, ')')[2] == 'T';
}

static void signal_neighbours(int number)
{
    for (int other = rank % 2; other < size; other += 2) {
        if (other == rank)
            continue;
        REQUIRE(kill(pids[other], number) == 0);
        while (number == SIGSTOP && !is_stopped(pids[other]))
            sched_yield();
    }
}

static void meet_partner(void)
{
    int partner = ORIGIN + TARGET - rank;
    MPI_Sendrecv(NULL, 0, MPI_BYTE, partner, 0, NULL, 0, MPI_BYTE, partner, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    long *cells, seen = 0;
    int pid = getpid();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    REQUIRE(size > TARGET && size <= RANKS_MAX);
    MPI_Allgather(&pid, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Win win = window_of_longs(MPI_COMM_WORLD, 1 + rank, &cells);
    cells[rank] = 100 + rank;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == ORIGIN || rank == TARGET) {
        meet_partner(); /* both have left the barrier */
        signal_neighbours(SIGSTOP);
        meet_partner();
        if (rank == ORIGIN) {
            MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, win);
            MPI_Get(&seen, 1, MPI_LONG, TARGET, TARGET, 1, MPI_LONG, win);
            MPI_Win_unlock(TARGET, win);
            REQUIRE(seen == 100 + TARGET);
        }
        meet_partner();
        signal_neighbours(SIGCONT);
    }
    MPI_Win_free(&win);
    return MPI_Finalize();
}
