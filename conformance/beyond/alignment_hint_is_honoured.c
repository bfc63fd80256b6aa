/* MPI-5.0 9.2, "Memory Allocation", and 12.2.2: mpi_minimum_memory_alignment aligns the memory.
 * Beyond the standard, this asks it of hosts older than MPI-4.1 too. */
#include "window.h"

#include <stdio.h>

static void rule(void)
{
    const int alignments[] = {32, 256, 4096, 1 << 16, 1 << 21};
    for (int i = 0; i < COUNT_OF(alignments); i++) {
        char text[16], *first, *second, *base;
        MPI_Win win;
        snprintf(text, sizeof text, "%d", alignments[i]);
        check_case("%s bytes", text);
        MPI_Info info = info_with("mpi_minimum_memory_alignment", text);
        MPI_Alloc_mem(24, info, &first);
        MPI_Alloc_mem(100000, info, &second);
        MPI_Win_allocate(24 + world_rank, 1, info, MPI_COMM_WORLD, &base, &win);
        CHECK_EQ((uintptr_t)first % alignments[i], 0);
        CHECK_EQ((uintptr_t)second % alignments[i], 0);
        CHECK_EQ((uintptr_t)base % alignments[i], 0);
        MPI_Win_free(&win);
        MPI_Free_mem(first);
        MPI_Free_mem(second);
        MPI_Info_free(&info);
    }
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
