/* MPI-5.0 12.2.1, "Window Creation", and 12.2.2: whatever the window's size and alignment, its
 * base and displacement 0 name the same byte. */
#include "window.h"

enum { MAX_BYTES = 40 };

static void exchange(MPI_Win win, unsigned char *base, int bytes)
{
    unsigned char sent[MAX_BYTES], got[MAX_BYTES], wanted[MAX_BYTES];
    int next = (world_rank + 1) % world_size;
    fill_pattern(base, bytes, world_rank);
    fill_pattern(sent, bytes, 100 + next);
    MPI_Win_fence(0, win);
    MPI_Get(got, bytes, MPI_BYTE, next, 0, bytes, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    MPI_Put(sent, bytes, MPI_BYTE, next, 0, bytes, MPI_BYTE, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    fill_pattern(wanted, bytes, next);
    CHECK_BYTES(got, wanted, bytes);
    fill_pattern(wanted, bytes, 100 + world_rank);
    CHECK_BYTES(base, wanted, bytes);
    MPI_Win_free(&win);
}

static void rule(void)
{
    const int sizes[] = {1, 8, 13, 24, MAX_BYTES};
    unsigned char *base, *block;
    MPI_Win win;
    MPI_Alloc_mem(2 * MAX_BYTES, MPI_INFO_NULL, &block);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        check_case("%d bytes", sizes[i]);
        MPI_Win_allocate(sizes[i], 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
        exchange(win, base, sizes[i]);
        MPI_Win_create(block + sizes[i], sizes[i], 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        exchange(win, block + sizes[i], sizes[i]);
    }
    MPI_Free_mem(block);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
