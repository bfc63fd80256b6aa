/* Once MPI_Win_wait has returned, the target owes its origin nothing, even for a long strided get.
 * Here it then makes no MPI call until the origin has finished, and runs with ORIEL_AGENT=off. */
#include "counters.h"

#include <sched.h>
#include <stdatomic.h>

enum { CELLS = 300000, BLOCK = 300 };

static long exposed[2 * CELLS], got[CELLS];

static void get_all(MPI_Group peer, MPI_Win win)
{
    MPI_Datatype strided;
    MPI_Type_vector(CELLS / BLOCK, BLOCK, 2 * BLOCK, MPI_LONG, &strided);
    MPI_Type_commit(&strided);
    MPI_Win_start(peer, 0, win);
    MPI_Get(got, CELLS, MPI_LONG, 1, 0, 1, strided, win);
    MPI_Win_complete(win);
    MPI_Type_free(&strided);
    for (int i = 0; i < CELLS; i++)
        REQUIRE(got[i] == i + i / BLOCK * BLOCK);
}

int main(int argc, char **argv)
{
    int rank, unit;
    MPI_Aint size;
    MPI_Win win, shared;
    MPI_Group world, peer;
    atomic_int *has_finished;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_excl(world, 1, &rank, &peer);
    for (int i = 0; i < 2 * CELLS; i++)
        exposed[i] = i;
    MPI_Win_allocate_shared(sizeof *has_finished, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &has_finished,
                            &shared);
    *has_finished = 0;
    MPI_Win_shared_query(shared, 0, &size, &unit, &has_finished);
    MPI_Win_create(exposed, sizeof exposed, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    require_oriel(win);
    if (rank == 0) {
        get_all(peer, win);
        *has_finished = 1;
    } else {
        MPI_Win_post(peer, 0, win);
        MPI_Win_wait(win);
        while (*has_finished == 0)
            sched_yield();
    }
    MPI_Win_free(&win);
    MPI_Win_free(&shared);
    MPI_Group_free(&peer);
    MPI_Group_free(&world);
    return MPI_Finalize();
}
