#include "long_window.h"

#include "counters.h"

#include <string.h>

MPI_Win window_of_longs(MPI_Comm comm, int count, long **cells)
{
    MPI_Win win;
    MPI_Aint bytes = count * (MPI_Aint)sizeof(long);
    REQUIRE(MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, comm, cells, &win) == MPI_SUCCESS);
    memset(*cells, 0, bytes);
    require_oriel(win);
    MPI_Barrier(comm);
    return win;
}

void require_working(MPI_Win win, MPI_Comm comm)
{
    int rank, size;
    long step = 7, before = -1, after = -2;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int next = (rank + 1) % size;
    MPI_Barrier(comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    MPI_Fetch_and_op(&step, &before, MPI_LONG, next, 0, MPI_SUM, win);
    MPI_Fetch_and_op(NULL, &after, MPI_LONG, next, 0, MPI_NO_OP, win);
    MPI_Win_unlock(next, win);
    REQUIRE(after == before + step);
    MPI_Barrier(comm);
}
