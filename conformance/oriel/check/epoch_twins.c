/* The order that epochs, locks and flushes give. */
#include "twins.h"

#include <stddef.h>

static MPI_Group group_of(int member)
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

static void barrier_for_a_fence(void)
{
    MPI_Win_fence(0, win);
    if (rank == 0)
        /* fault: barrier_for_fence */
        PUT(&one, 1, 0);
    if (is_right)
        MPI_Win_fence(0, win);
    else
        MPI_Barrier(MPI_COMM_WORLD);
    /* fault: barrier_for_fence */
    LOAD(cells[0]);
    MPI_Win_fence(0, win);
}

static void local_flush_for_a_flush(void)
{
    int got;
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    /* fault: local_flush */
    PUT(&one, 1, rank);
    (is_right ? MPI_Win_flush : MPI_Win_flush_local)(1, win);
    /* fault: local_flush */
    GET(&got, 1, rank);
    MPI_Win_unlock(1, win);
}

static void store_after_the_post(void)
{
    MPI_Group peer = group_of(rank == 0);
    if (rank == 0) {
        MPI_Win_start(peer, 0, win);
        /* fault: after_post */
        PUT(&one, 1, 0);
        MPI_Win_complete(win);
    } else if (rank == 1) {
        STORE(cells[0]);
        MPI_Win_post(peer, 0, win);
        /* fault: after_post */
        STORE(cells[is_right]);
        MPI_Win_wait(win);
        LOAD(cells[0]);
    }
    MPI_Group_free(&peer);
}

/* MPI_Win_complete does not complete a put at its target. */
static void load_before_the_wait(void)
{
    MPI_Group peer = group_of(rank == 0);
    if (rank == 0) {
        MPI_Win_start(peer, 0, win);
        /* fault: before_wait */
        PUT(&one, 1, 0);
        MPI_Win_complete(win);
    } else if (rank == 1) {
        MPI_Win_post(peer, 0, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int has_ended = 0; rank == 1 && is_right && !has_ended;)
        MPI_Win_test(win, &has_ended);
    /* fault: before_wait */
    LOAD(cells[0]);
    if (rank == 1 && !is_right)
        MPI_Win_wait(win);
    MPI_Group_free(&peer);
}

static void shared_locks_give_no_order(void)
{
    MPI_Win_lock(is_right && rank == 0 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 1, 0, win);
    if (rank == 0)
        /* fault: shared_locks */
        PUT(&one, 1, 0);
    if (rank == 1)
        /* fault: shared_locks */
        LOAD(cells[0]);
    MPI_Win_unlock(1, win);
}

static void lock_all_and_an_exclusive_lock(void)
{
    int got;
    if (rank == 0) {
        MPI_Win_lock_all(0, win);
        /* fault: lock_all */
        GET(&got, 1, 0);
        MPI_Win_unlock_all(win);
    } else if (rank == 2) {
        MPI_Win_lock(is_right ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 1, 0, win);
        /* fault: lock_all */
        PUT(&one, 1, 0);
        MPI_Win_unlock(1, win);
    }
}

static void lock_of_another_rank(void)
{
    int locked = rank == 1 && !is_right ? 2 : 1;
    if (rank == 2)
        return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, locked, 0, win);
    if (rank == 0)
        /* fault: other_lock */
        PUT(&one, 1, 0);
    else
        /* fault: other_lock */
        STORE(cells[0]);
    MPI_Win_unlock(locked, win);
}

/* Accumulates to one element take effect in order, so a fetch shows that the earlier ones have. */
static void fetch_for_a_flush(void)
{
    int got;
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        /* fault: fetch_for_flush */
        ADD(1, 0);
        MPI_Fetch_and_op(NULL, &got, MPI_INT, 1, !is_right, MPI_NO_OP, win);
        MPI_Win_flush_local(1, win);
        /* fault: fetch_for_flush */
        GET(&got, 1, 0);
    }
    MPI_Win_unlock_all(win);
}

twin_fn *const epoch_twins[] = {
    barrier_for_a_fence,  local_flush_for_a_flush,    store_after_the_post,
    load_before_the_wait, shared_locks_give_no_order, lock_all_and_an_exclusive_lock,
    lock_of_another_rank, fetch_for_a_flush,          NULL};
