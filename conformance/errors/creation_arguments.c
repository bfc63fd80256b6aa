/* MPI-5.0 12.2.1, "Window Creation", and 12.6.2, "Error Classes": a negative size gives
 * MPI_ERR_SIZE, a unit below 1 MPI_ERR_DISP and a null communicator MPI_ERR_COMM. When one rank's
 * arguments are refused, the call fails on all. */
#include "window.h"

static void rule(void)
{
    static int64_t memory[8];
    void *base;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Win win;
    return_errors();
    CHECK_CLASS(MPI_Win_create(memory, -1, 1, MPI_INFO_NULL, world, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_allocate(-1, 1, MPI_INFO_NULL, world, &base, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_create(memory, CELL, 0, MPI_INFO_NULL, world, &win), MPI_ERR_DISP);
    CHECK_CLASS(MPI_Win_allocate(CELL, -8, MPI_INFO_NULL, world, &base, &win), MPI_ERR_DISP);
    CHECK_CLASS(MPI_Win_create(memory, CELL, 1, MPI_INFO_NULL, MPI_COMM_NULL, &win), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_NULL, &win), MPI_ERR_COMM);

    bool culprit = world_rank == world_size - 1;
    int code = MPI_Win_create(memory, culprit ? -1 : CELL, 1, MPI_INFO_NULL, world, &win);
    CHECK(culprit ? CHECK_CLASS(code, MPI_ERR_SIZE) : code != MPI_SUCCESS);
    on_main_windows(2 * CELL, check_untouched_and_usable);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
