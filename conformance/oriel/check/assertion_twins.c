/* Assertions that are false. */
#include "twins.h"

#include <stddef.h>

static void store_under_nostore(void)
{
    /* fault: nostore */
    STORE(cells[0]);
    if (is_right)
        MPI_Win_fence(0, win);
    LOAD(cells[0]);
    /* fault: nostore */
    MPI_Win_fence(MPI_MODE_NOSTORE, win);
}

static void put_under_noput(void)
{
    /* fault: noput */
    MPI_Win_fence(rank == 1 ? MPI_MODE_NOPUT : 0, win);
    if (rank == 0)
        /* fault: noput */
        PUT(&one, is_right ? 2 : 1, 0);
    MPI_Win_fence(0, win);
    if (rank == 0)
        PUT(&one, 1, 0);
    MPI_Win_fence(0, win);
}

static void put_under_a_post_with_noput(void)
{
    int got, peer = rank == 0;
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &group);
    if (rank == 1) {
        /* fault: post_noput */
        MPI_Win_post(group, MPI_MODE_NOPUT, win);
        MPI_Win_wait(win);
    } else if (rank == 0) {
        MPI_Win_start(group, 0, win);
        if (is_right)
            GET(&got, 1, 0);
        else
            /* fault: post_noput */
            ADD(1, 0);
        MPI_Win_complete(win);
    }
    MPI_Group_free(&group);
    MPI_Group_free(&world);
}

static void put_before_noprecede(void)
{
    MPI_Win_fence(0, win);
    /* fault: noprecede */
    PUT(&one, 1, rank);
    if (is_right)
        MPI_Win_fence(0, win);
    /* fault: noprecede */
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
}

static void conflict_under_nocheck(void)
{
    for (int turn = 0; turn < RANKS; turn++) {
        if (rank == turn) {
            /* fault: nocheck */
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, MPI_MODE_NOCHECK, win);
            MPI_Win_unlock(1, win);
        }
        if (is_right)
            MPI_Barrier(MPI_COMM_WORLD);
    }
}

twin_fn *const assertion_twins[] = {store_under_nostore,         put_under_noput,
                                    put_under_a_post_with_noput, put_before_noprecede,
                                    conflict_under_nocheck,      NULL};
