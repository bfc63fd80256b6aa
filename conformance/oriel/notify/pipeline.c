/* Blocks flow from rank 0 to the last rank, and each rank adds 1 on the way. */
#include <mpi.h>
#include <oriel/notify.h>
#include <stdio.h>

enum { FILLED, EMPTIED, BLOCKS = 100, CELLS = 1000 };

static void wait_for(MPI_Win win, int counter, MPI_Count least)
{
    for (MPI_Count value = 0; value < least;)
        MPIX_Win_get_notify_value(win, counter, &value);
}

int main(int argc, char **argv)
{
    int rank, size, *inbox, block[CELLS], wrong = 0;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(sizeof block, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &inbox, &win);
    MPIX_Win_set_num_notify(win, MPI_INFO_NULL, 2);
    MPI_Win_lock_all(0, win);
    for (int n = 0; n < BLOCKS; n++) {
        if (rank > 0)
            wait_for(win, FILLED, n + 1);
        for (int i = 0; i < CELLS; i++) {
            block[i] = rank > 0 ? inbox[i] + 1 : n + i;
            wrong |= block[i] != n + i + rank;
        }
        if (rank > 0) /* a put of no bytes only notifies */
            MPIX_Put_notify(NULL, 0, MPI_INT, rank - 1, 0, 0, MPI_INT, EMPTIED, win);
        if (rank < size - 1) {
            wait_for(win, EMPTIED, n);
            MPIX_Put_notify(block, CELLS, MPI_INT, rank + 1, 0, CELLS, MPI_INT, FILLED, win);
            MPI_Win_flush_local(rank + 1, win); /* so that `block` may be written again */
        }
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    if (rank == size - 1)
        puts(wrong ? "wrong" : "ok");
    MPI_Finalize();
    return wrong;
}
