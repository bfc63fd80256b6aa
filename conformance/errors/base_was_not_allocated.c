/* MPI-5.0 9.2, "Memory Allocation": MPI_Free_mem gives MPI_ERR_BASE for an address inside a block,
 * and the block stays allocated. */
#include "window.h"

static void rule(void)
{
    char *block;
    return_errors();
    CHECK_OK(MPI_Alloc_mem(4096, MPI_INFO_NULL, &block));
    CHECK_CLASS(MPI_Free_mem(block + 64), MPI_ERR_BASE);
    CHECK_OK(MPI_Free_mem(block));
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
