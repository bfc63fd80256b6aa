#include "unknown_mpi.h"

int main(int argc, char **argv)
{
    short win;
    return MPI_Init(&argc, &argv) || MPI_Win_create_dynamic(0, 1, &win) || MPI_Finalize();
}
