/* MPI-5.0 9.2, "Memory Allocation": blocks from MPI_Alloc_mem are distinct, aligned for any
 * predefined type, and may be freed in any order. */
#include "window.h"

#include <stdlib.h>

enum { BLOCKS = 96, STEP = 37 };

static size_t size_of(int block)
{
    return ((size_t)1 << block % 21) + block - 1;
}

static void check_and_free(unsigned char *memory, int block)
{
    unsigned char *wanted = allocate(size_of(block));
    fill_pattern(wanted, size_of(block), block);
    CHECK_BYTES(memory, wanted, size_of(block));
    CHECK_OK(MPI_Free_mem(memory));
    free(wanted);
}

static void rule(void)
{
    unsigned char *blocks[BLOCKS];
    for (int turn = 0; turn < 3 * BLOCKS; turn++) {
        int block = turn * STEP % BLOCKS;
        if (turn >= BLOCKS)
            check_and_free(blocks[block], block);
        if (turn >= 2 * BLOCKS)
            continue;
        MPI_Alloc_mem(size_of(block), MPI_INFO_NULL, &blocks[block]);
        if (size_of(block) >= sizeof(long double))
            CHECK_EQ((uintptr_t)blocks[block] % _Alignof(long double), 0);
        fill_pattern(blocks[block], size_of(block), block);
    }
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
