/* MPI-5.0 12.2.3 leaves open the address of a part of no bytes under alloc_shared_noncontig.
 * Programs written for MPICH expect NULL. */
#include "window.h"

static void rule(void)
{
    MPI_Comm node;
    MPI_Win win;
    MPI_Info scattered = info_with("alloc_shared_noncontig", "true");
    int place, places;
    void *mine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_size(node, &places);
    MPI_Win_allocate_shared(place % 2 == 0 ? CELL : 0, 1, scattered, node, &mine, &win);
    for (int rank = 0; rank < places; rank++) {
        int unit;
        void *base;
        MPI_Aint size;
        CHECK_OK(MPI_Win_shared_query(win, rank, &size, &unit, &base));
        CHECK_EQ(size, rank % 2 == 0 ? CELL : 0);
        CHECK((base == NULL) == (size == 0));
        CHECK(rank != place || base == mine);
    }
    MPI_Win_free(&win);
    MPI_Info_free(&scattered);
    MPI_Comm_free(&node);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
