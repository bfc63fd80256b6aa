/* Makes windows at two places, one of which the compiler copies. */
#include <mpi.h>
#include <stddef.h>

__attribute__((always_inline)) static inline void make_scratch(void)
{
    void *base;
    MPI_Win win;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win); /* scratch */
    MPI_Win_free(&win);
}

__attribute__((noinline)) static void make_halo(void)
{
    MPI_Win win;
    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win); /* halo */
    MPI_Win_set_name(win, "halo");
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    make_scratch();
    make_halo();
    for (int i = 0; i < 300; i++)
        make_scratch();
    return MPI_Finalize();
}
