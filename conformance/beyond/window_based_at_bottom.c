/* Beyond MPI-5.0 12.2.1, as Open MPI allows: a window may start at MPI_BOTTOM and cover unmapped
 * addresses, so that displacements are addresses. */
#include "window.h"

#include <stdlib.h>

static void rule(void)
{
    static int64_t cells[2];
    int next = (world_rank + 1) % world_size;
    int64_t sent = 80 + next;
    MPI_Aint *addresses = allocate(world_size * sizeof *addresses);
    MPI_Win win;
    gather_addresses(MPI_COMM_WORLD, &cells[1], addresses);
    MPI_Win_create(MPI_BOTTOM, addresses[world_rank] + CELL, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                   &win);
    MPI_Win_fence(0, win);
    MPI_Put(&sent, 1, MPI_INT64_T, next, addresses[next], 1, MPI_INT64_T, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(cells[1], 80 + world_rank);
    MPI_Win_free(&win);
    free(addresses);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
