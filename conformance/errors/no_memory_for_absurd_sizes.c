/* MPI-5.0 9.2, "Memory Allocation", and 12.2.2: a size that no machine has gives MPI_ERR_NO_MEM.
 * If one rank asks for it, the window fails on all, and the next window works. */
#include "window.h"

static void rule(void)
{
    const MPI_Aint sizes[] = {(MPI_Aint)1 << 46, (MPI_Aint)1 << 62, INT64_MAX};
    MPI_Comm node;
    MPI_Win win;
    void *base;
    return_errors();
    MPI_Comm_dup(node_comm(), &node);
    MPI_Comm_set_errhandler(node, MPI_ERRORS_RETURN);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        MPI_Aint on_one_rank = world_rank == world_size - 1 ? sizes[i] : CELL;
        check_case("%lld bytes", (long long)sizes[i]);
        CHECK_CLASS(MPI_Alloc_mem(sizes[i], MPI_INFO_NULL, &base), MPI_ERR_NO_MEM);
        CHECK_CLASS(MPI_Win_allocate(on_one_rank, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
                    MPI_ERR_NO_MEM);
        CHECK_CLASS(MPI_Win_allocate_shared(sizes[i], 1, MPI_INFO_NULL, node, &base, &win),
                    MPI_ERR_NO_MEM);
    }
    MPI_Comm_free(&node);
    on_main_windows(2 * CELL, check_untouched_and_usable);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
