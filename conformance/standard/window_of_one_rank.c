/* MPI-5.0 12.2.1, "Window Creation": a window may be made on MPI_COMM_SELF, and a rank may be its
 * own target. */
#include "window.h"

static void rule(void)
{
    int64_t *cell, sent = 50 + world_rank;
    MPI_Group self;
    MPI_Win win;
    MPI_Alloc_mem(8 * CELL, MPI_INFO_NULL, &cell);
    *cell = -1;
    MPI_Win_create(cell, 8 * CELL, CELL, MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_get_group(win, &self);
    MPI_Win_post(self, 0, win);
    MPI_Win_start(self, 0, win);
    MPI_Put(&sent, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK_EQ(*cell, sent);
    MPI_Group_free(&self);
    MPI_Win_free(&win);
    MPI_Free_mem(cell);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
