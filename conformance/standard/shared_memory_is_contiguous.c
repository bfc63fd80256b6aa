/* MPI-5.0 12.2.3, "Window That Allocates Shared Memory": by default each rank's part follows that
 * of the rank before it. MPI_Win_shared_query gives each part, and for MPI_PROC_NULL the first
 * that is not empty. */
#include "window.h"

static MPI_Aint size_of(int rank)
{
    return rank % 3 == 0 ? 0 : 13 * rank;
}

static void rule(void)
{
    int rank, size, unit;
    MPI_Aint bytes;
    char *mine, *part, *first = NULL, *end = NULL;
    MPI_Win win;
    MPI_Comm_rank(node_comm(), &rank);
    MPI_Comm_size(node_comm(), &size);
    MPI_Win_allocate_shared(size_of(rank), rank + 1, MPI_INFO_NULL, node_comm(), &mine, &win);
    for (int owner = 0; owner < size; owner++) {
        MPI_Win_shared_query(win, owner, &bytes, &unit, &part);
        CHECK_EQ(bytes, size_of(owner));
        if (bytes == 0)
            continue;
        CHECK_EQ(unit, owner + 1);
        CHECK(owner != rank || part == mine);
        CHECK(end == NULL || part == end);
        first = first == NULL ? part : first;
        end = part + bytes;
    }
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &part);
    CHECK_EQ(bytes, size > 1 ? size_of(1) : 0);
    CHECK(size == 1 || part == first);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
