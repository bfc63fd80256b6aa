/* The progress thread serves a target whose thread-local data is larger than a default stack. */
#include "long_window.h"

#include <time.h>

enum { CELLS = 64 };

_Thread_local volatile char scratch[64 << 20];

int main(int argc, char **argv)
{
    int rank;
    long *cells, ones[CELLS / 2];
    MPI_Datatype every_other;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    scratch[rank] = 1;
    for (int i = 0; i < CELLS / 2; i++)
        ones[i] = 1;
    MPI_Type_vector(CELLS / 2, 1, 2, MPI_LONG, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Win win = window_of_longs(MPI_COMM_WORLD, CELLS, &cells);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Accumulate(ones, CELLS / 2, MPI_LONG, 1, 0, 1, every_other, MPI_SUM, win);
        MPI_Win_unlock(1, win);
    }
    while (rank == 1 && __atomic_load_n(&cells[CELLS - 2], __ATOMIC_ACQUIRE) == 0)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    MPI_Win_fence(0, win);
    for (int i = 0; i < CELLS; i++)
        REQUIRE(cells[i] == (rank == 1 && i % 2 == 0));
    MPI_Win_free(&win);
    MPI_Type_free(&every_other);
    return MPI_Finalize();
}
