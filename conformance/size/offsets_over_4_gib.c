/* Beyond the standard, which lets resources run out: displacements and strides over 4 GiB reach
 * their own bytes, not those 4 GiB lower. Only a few pages are touched. */
#include "window.h"

#include <stdlib.h>

static const MPI_Aint FAR = ((MPI_Aint)1 << 32) + 64;

static void reach_far(MPI_Win win, int64_t *cells, MPI_Aint start)
{
    const int64_t sent[] = {1, 2}, more = 10;
    int64_t old = -1, *far = cells + FAR / CELL;
    int target = world_size - 1;
    MPI_Datatype apart;
    MPI_Type_create_hvector(2, 1, FAR, MPI_INT64_T, &apart);
    MPI_Type_commit(&apart);
    if (world_rank == target)
        cells[0] = cells[8] = far[0] = 0;
    MPI_Win_fence(0, win);
    if (world_rank == 0)
        MPI_Put(sent, 2, MPI_INT64_T, target, start, 1, apart, win);
    MPI_Win_fence(0, win);
    if (world_rank == 0)
        MPI_Fetch_and_op(&more, &old, MPI_INT64_T, target, start + FAR, MPI_SUM, win);
    MPI_Win_fence(0, win);
    if (world_rank == 0)
        CHECK_EQ(old, 2);
    if (world_rank == target)
        CHECK(cells[0] == 1 && cells[8] == 0 && far[0] == 12);
    MPI_Type_free(&apart);
    MPI_Win_free(&win);
}

static void rule(void)
{
    MPI_Aint bytes = world_rank == world_size - 1 ? FAR + CELL : CELL;
    MPI_Aint *addresses = allocate(world_size * sizeof *addresses);
    int64_t *cells;
    MPI_Win win;
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    reach_far(win, cells, 0);
    cells = allocate(bytes);
    MPI_Win_create(cells, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    reach_far(win, cells, 0);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_attach(win, cells, bytes);
    gather_addresses(MPI_COMM_WORLD, cells, addresses);
    reach_far(win, cells, addresses[world_size - 1]);
    free(cells);
    free(addresses);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
