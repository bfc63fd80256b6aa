/* Beyond the standard, which lets resources run out: one put, one accumulate and one get each move
 * more than 2 GiB. The origin's datatype repeats one block, to spare memory.
 * The window is allocated, or with the argument `malloc` created. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_CELLS = 1 << 17, BLOCKS = 2050, CELLS = BLOCK_CELLS * BLOCKS };

static void move_long_run(MPI_Win win, int target, const int64_t *block)
{
    MPI_Datatype repeated;
    MPI_Type_vector(BLOCKS, BLOCK_CELLS, 0, MPI_INT64_T, &repeated);
    MPI_Type_commit(&repeated);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
    MPI_Put(block, 1, repeated, target, 0, CELLS, MPI_INT64_T, win);
    MPI_Win_flush(target, win);
    MPI_Accumulate(block, 1, repeated, target, 0, CELLS, MPI_INT64_T, MPI_SUM, win);
    MPI_Win_flush(target, win);
    MPI_Type_free(&repeated);

    int64_t *got = allocate((size_t)CELLS * CELL), wrong = 0;
    MPI_Get(got, CELLS, MPI_INT64_T, target, 0, CELLS, MPI_INT64_T, win);
    MPI_Win_unlock(target, win);
    for (int i = 0; i < CELLS; i++)
        wrong += got[i] != 2 * block[i % BLOCK_CELLS];
    CHECK_EQ(wrong, 0);
    free(got);
}

static bool over_malloc;

static void rule(void)
{
    static int64_t block[BLOCK_CELLS];
    int target = world_size - 1;
    MPI_Aint bytes = world_rank == target ? (MPI_Aint)CELLS * CELL : 0;
    int64_t *own = over_malloc ? allocate(bytes) : NULL, *cells = own;
    MPI_Win win;
    for (int i = 0; i < BLOCK_CELLS; i++)
        block[i] = i + 1;
    if (over_malloc)
        MPI_Win_create(cells, bytes, CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else
        MPI_Win_allocate(bytes, CELL, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    if (world_rank == 0)
        move_long_run(win, target, block);
    meet(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, world_rank, 0, win);
    if (world_rank == target)
        CHECK_EQ(cells[CELLS - 1], 2 * BLOCK_CELLS);
    MPI_Win_unlock(world_rank, win);
    MPI_Win_free(&win);
    free(own);
}

int main(int argc, char **argv)
{
    over_malloc = argc > 1 && strcmp(argv[1], "malloc") == 0;
    return check_run(argc, argv, rule);
}
