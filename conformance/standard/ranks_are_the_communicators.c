/* MPI-5.0 12.2.6, "Window Attributes": a window has the group of its communicator, in that order,
 * and keeps it after the communicator is freed. Each MPI_Win_get_group gives a group to free. */
#include "window.h"

static void rule(void)
{
    int rank, size, relation, *cell;
    MPI_Comm reversed;
    MPI_Group members, got, next, previous;
    MPI_Win win;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &reversed);
    MPI_Comm_rank(reversed, &rank);
    MPI_Comm_size(reversed, &size);
    MPI_Comm_group(reversed, &members);
    MPI_Win_allocate(64, sizeof *cell, MPI_INFO_NULL, reversed, &cell, &win);
    MPI_Comm_free(&reversed);
    for (int i = 0; i < 3; i++) {
        MPI_Win_get_group(win, &got);
        MPI_Group_compare(got, members, &relation);
        CHECK_EQ(relation, MPI_IDENT);
        MPI_Group_free(&got);
    }

    int after = (rank + 1) % size, before = (rank + size - 1) % size;
    MPI_Group_incl(members, 1, &after, &next);
    MPI_Group_incl(members, 1, &before, &previous);
    MPI_Win_post(previous, 0, win);
    MPI_Win_start(next, 0, win);
    MPI_Put(&world_rank, 1, MPI_INT, after, 0, 1, MPI_INT, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK_EQ(*cell, (world_rank + 1) % size);
    MPI_Group_free(&next);
    MPI_Group_free(&previous);
    MPI_Group_free(&members);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
