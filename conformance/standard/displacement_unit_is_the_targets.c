/* MPI-5.0 12.2.1, "Window Creation": ranks may differ in size and unit, and a displacement is
 * scaled by the unit of the target. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { DISP = 5 };

static int unit_of(int rank)
{
    return 3 + 4 * rank;
}

static void put_to_all(MPI_Win win, unsigned char *base, MPI_Aint bytes)
{
    unsigned char *wanted = allocate(bytes), mark = (unsigned char)(world_rank + 1);
    memset(base, 0, bytes);
    MPI_Win_fence(0, win);
    for (int target = 0; target < world_size; target++) {
        MPI_Put(&mark, 1, MPI_BYTE, target, DISP + world_rank, 1, MPI_BYTE, win);
        wanted[(DISP + target) * unit_of(world_rank)] = (unsigned char)(target + 1);
    }
    MPI_Win_fence(0, win);
    CHECK_BYTES(base, wanted, bytes);
    MPI_Win_free(&win);
    free(wanted);
}

static void rule(void)
{
    int unit = unit_of(world_rank);
    MPI_Aint bytes = (DISP + world_size - 1) * unit + 1;
    unsigned char *base = allocate(bytes);
    MPI_Win win;
    MPI_Win_create(base, bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    put_to_all(win, base, bytes);
    free(base);
    MPI_Win_allocate(bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    put_to_all(win, base, bytes);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
