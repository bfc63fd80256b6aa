/* MPI-5.0 12.6.2, "Error Classes": a displacement whose product with the unit wraps round to a
 * place inside the window still gives MPI_ERR_RMA_RANGE, as does any access to an empty window. */
#include "window.h"

static void rule(void)
{
    int next = (world_rank + 1) % world_size;
    int64_t *cells, sent = 1;
    MPI_Win win;
    for (MPI_Aint bytes = 0; bytes <= 2 * CELL; bytes += 2 * CELL) {
        MPI_Win_allocate(bytes, CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
        if (bytes > 0)
            cells[0] = 0;
        MPI_Win_fence(0, win);
        CHECK_CLASS(
            MPI_Put(&sent, 1, MPI_INT64_T, next, (MPI_Aint)bytes << 57, 1, MPI_INT64_T, win),
            MPI_ERR_RMA_RANGE);
        CHECK_OK(MPI_Win_fence(0, win));
        CHECK(bytes == 0 || cells[0] == 0);
        MPI_Win_free(&win);
    }
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
