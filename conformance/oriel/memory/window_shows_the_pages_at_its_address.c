/* Beyond the standard: a program may map other memory over a block, as ArgoDSM does, and then make
 * a window there. Operations reach that memory, and not what the block showed before. */
#include "window.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { BYTES = 1 << 20, HALF = BYTES / 2, LAST = BYTES / CELL - 1 };

static void exchange(int64_t *cells, bool is_dynamic)
{
    MPI_Win win;
    MPI_Aint *starts = allocate(sizeof(MPI_Aint) * (size_t)world_size);
    int next = (world_rank + 1) % world_size;
    int64_t got = 0, sent = 7;
    cells[0] = 0;
    cells[LAST - 1] = 42;
    cells[LAST] = 0;
    if (is_dynamic) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        MPI_Win_attach(win, cells, BYTES);
        gather_addresses(MPI_COMM_WORLD, cells, starts);
    } else {
        MPI_Win_create(cells, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    }
    MPI_Win_fence(0, win);
    MPI_Put(&sent, 1, MPI_INT64_T, next, starts[next], 1, MPI_INT64_T, win);
    MPI_Get(&got, 1, MPI_INT64_T, next, starts[next] + (LAST - 1) * CELL, 1, MPI_INT64_T, win);
    MPI_Put(&sent, 1, MPI_INT64_T, next, starts[next] + LAST * CELL, 1, MPI_INT64_T, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(got, 42);
    CHECK_EQ(cells[0], sent);
    CHECK_EQ(cells[LAST], sent);
    MPI_Win_free(&win);
    free(starts);
}

static void rule(void)
{
    for (int way = 0; way < 8; way++) {
        bool by_mpi = way & 1, is_dynamic = way & 2;
        int sharing = way & 4 ? MAP_PRIVATE : MAP_SHARED;
        check_case("way %d", way);
        char *block = NULL;
        MPI_Info info = info_with("mpi_minimum_memory_alignment", "65536");
        if (by_mpi)
            MPI_Alloc_mem(BYTES, info, &block);
        else
            block = aligned_alloc(1 << 16, BYTES);
        MPI_Info_free(&info);
        exchange((int64_t *)block, is_dynamic); /* it may be the last round's block */
        CHECK(mmap(block + HALF, HALF, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_FIXED,
                   -1, 0) == block + HALF);
        exchange((int64_t *)block, is_dynamic);
        if (by_mpi)
            MPI_Free_mem(block);
        else
            free(block);
    }
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
