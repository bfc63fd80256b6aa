/* Ranks with different sizes and units reach ranks that they have never met, which are not in MPI,
 * and the very first access to each is checked against its size. */
#include "counters.h"

#include <time.h>

static int rank, size;

static int cells_of(int owner)
{
    return size + owner;
}

static int unit_of(int owner)
{
    return owner % 2 == 0 ? (int)sizeof(long) : 1;
}

static MPI_Aint place_of(int owner, int cell)
{
    return cell * (MPI_Aint)sizeof(long) / unit_of(owner);
}

static MPI_Win make_window(MPI_Comm comm, long **cells)
{
    MPI_Win win;
    MPI_Comm_rank(comm, &rank);
    MPI_Win_allocate(cells_of(rank) * (MPI_Aint)sizeof(long), unit_of(rank), MPI_INFO_NULL, comm,
                     cells, &win);
    require_oriel(win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int cell = 0; cell < cells_of(rank); cell++)
        (*cells)[cell] = 0;
    MPI_Barrier(comm);
    return win;
}

static void put_to_all(MPI_Win win)
{
    MPI_Win_lock_all(0, win);
    for (int target = size - 1; target > 0; target--) {
        long value = target;
        int end = cells_of(target), class;
        MPI_Error_class(
            MPI_Put(&value, 1, MPI_LONG, target, place_of(target, end), 1, MPI_LONG, win), &class);
        REQUIRE(class == MPI_ERR_RMA_RANGE);
        REQUIRE(MPI_Put(&value, 1, MPI_LONG, target, place_of(target, end - 1), 1, MPI_LONG, win) ==
                MPI_SUCCESS);
        MPI_Win_flush(target, win);
    }
    MPI_Win_unlock_all(win);
}

/* The targets call nothing until their own put has come. */
static void reach_sleepers(MPI_Comm comm)
{
    long *cells;
    MPI_Win win = make_window(comm, &cells);
    if (rank == 0)
        put_to_all(win);
    while (rank != 0 && __atomic_load_n(&cells[cells_of(rank) - 1], __ATOMIC_ACQUIRE) != rank)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    MPI_Win_free(&win);
}

/* Three is no power of two, so a post is the first that either rank hears of the other. */
static void post_to_strangers(MPI_Comm comm)
{
    long *cells;
    MPI_Win win = make_window(comm, &cells);
    int target = (rank + 3) % size, origin = (rank + size - 3) % size;
    long value = rank + 1;
    MPI_Group all, targets, origins;
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, 1, &target, &targets);
    MPI_Group_incl(all, 1, &origin, &origins);
    MPI_Win_post(origins, 0, win);
    MPI_Win_start(targets, 0, win);
    MPI_Put(&value, 1, MPI_LONG, target, place_of(target, 1), 1, MPI_LONG, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    REQUIRE(cells[1] == origin + 1);
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
    MPI_Group_free(&all);
    MPI_Win_free(&win);
}

/* The same processes in another order are another group. */
int main(int argc, char **argv)
{
    MPI_Comm reversed;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, size - rank, &reversed);
    reach_sleepers(MPI_COMM_WORLD);
    post_to_strangers(reversed);
    post_to_strangers(MPI_COMM_WORLD);
    reach_sleepers(reversed);
    MPI_Comm_free(&reversed);
    return MPI_Finalize();
}
