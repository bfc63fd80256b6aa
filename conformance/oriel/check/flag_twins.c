/* The order that flags give, whether accumulates or notifications pass them. */
#include "twins.h"

#include <oriel/notify.h>
#include <sched.h>
#include <stddef.h>

enum { DATA, FLAG, OTHER_FLAG, MANY_FLAGS = 100 };

static int fetch(int target, int cell)
{
    int seen;
    MPI_Fetch_and_op(NULL, &seen, MPI_INT, target, cell, MPI_NO_OP, win);
    MPI_Win_flush(target, win);
    sched_yield();
    return seen;
}

/* Whoever has seen the flag may also lower it by a store. */
static void flag_overtakes_its_data(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        /* fault: overtakes */
        PUT(&one, 1, DATA);
        if (is_right)
            MPI_Win_flush(1, win);
        ADD(1, FLAG);
    } else if (rank == 1) {
        while (fetch(1, FLAG) == 0)
            continue;
        MPI_Win_sync(win);
        /* fault: overtakes */
        LOAD(cells[DATA]);
        STORE(cells[FLAG]);
    }
    MPI_Win_unlock_all(win);
}

static void data_is_an_accumulate(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        /* fault: accumulated_data */
        ADD(1, CELLS - 1);
        if (is_right)
            MPI_Win_flush(1, win);
        ADD(1, FLAG);
    } else if (rank == 1) {
        while (fetch(1, FLAG) == 0)
            continue;
        /* fault: accumulated_data */
        LOAD(cells[CELLS - 1]);
    }
    MPI_Win_unlock_all(win);
}

/* The first load comes before any MPI_Win_sync, and the last after one. */
static void flag_is_polled_by_loads(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        /* fault: polled */
        PUT(&one, 1, DATA);
        if (is_right)
            MPI_Win_flush(1, win);
        ADD(1, FLAG);
    } else if (rank == 1) {
        for (bool is_last = false; !is_last; sched_yield()) {
            is_last = *(volatile int *)&cells[FLAG] != 0;
            MPI_Win_flush(1, win);
            MPI_Win_sync(win);
        }
        /* fault: polled */
        LOAD(cells[DATA]);
        STORE(cells[FLAG]);
    }
    MPI_Win_unlock_all(win);
}

static void load_of_a_counter(void)
{
    MPI_Win_lock_all(0, win);
    if (rank != 1)
        /* fault: counter */
        ADD(1, FLAG);
    if (is_right)
        MPI_Win_sync(win);
    /* fault: counter */
    LOAD(cells[FLAG]);
    MPI_Win_unlock_all(win);
}

static void wrong_flag(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        ADD(2, OTHER_FLAG);
        /* fault: wrong_flag */
        PUT_AND_FLUSH();
        ADD(2, FLAG);
    } else if (rank == 1) {
        while (fetch(2, is_right ? FLAG : OTHER_FLAG) == 0)
            continue;
        /* fault: wrong_flag */
        LOAD(cells[DATA]);
    }
    MPI_Win_unlock_all(win);
}

static void flag_after_a_run_of_accumulates(void)
{
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        /* fault: after_run */
        PUT(&one, 1, DATA);
        if (is_right)
            MPI_Win_flush(1, win);
        for (int cell = MANY_FLAGS; cell >= FLAG; cell--)
            ADD(2, cell);
    } else if (rank == 1) {
        while (fetch(2, FLAG) == 0)
            continue;
        /* fault: after_run */
        LOAD(cells[DATA]);
    }
    MPI_Win_unlock_all(win);
}

static void flag_among_many(void)
{
    int flags[MANY_FLAGS] = {0};
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        /* fault: among_many */
        PUT(&one, 1, DATA);
        if (is_right)
            MPI_Win_flush(1, win);
        ADD(2, MANY_FLAGS / 2);
    }
    while (rank == 1 && flags[MANY_FLAGS / 2] == 0) {
        MPI_Request request;
        MPI_Rget_accumulate(NULL, 0, MPI_INT, flags, MANY_FLAGS, MPI_INT, 2, 0, MANY_FLAGS, MPI_INT,
                            MPI_NO_OP, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        sched_yield();
    }
    /* fault: among_many */
    LOAD(cells[DATA]);
    MPI_Win_unlock_all(win);
}

static void lock_made_of_a_swap(void)
{
    const int zero = 0;
    int old = 1;
    MPI_Win_lock_all(0, win);
    while (old != 0) {
        MPI_Compare_and_swap(&one, &zero, &old, MPI_INT, 0, FLAG, win);
        MPI_Win_flush(0, win);
        sched_yield();
    }
    /* fault: swap_lock */
    PUT(&one, 1, DATA);
    if (is_right)
        MPI_Win_flush(1, win);
    MPI_Accumulate(&zero, 1, MPI_INT, 0, FLAG, 1, MPI_INT, MPI_REPLACE, win);
    MPI_Win_flush(0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_unlock_all(win);
}

static void wrong_counter(void)
{
    MPIX_Win_set_num_notify(win, MPI_INFO_NULL, 2);
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        MPIX_Put_notify(&one, 1, MPI_INT, 1, FLAG, 1, MPI_INT, 0, win);
        /* fault: wrong_counter */
        MPIX_Put_notify(&one, 1, MPI_INT, 1, DATA, 1, MPI_INT, 1, win);
    }
    for (MPI_Count count = 0; rank == 1 && count == 0; sched_yield())
        MPIX_Win_get_notify_value(win, is_right, &count);
    /* fault: wrong_counter */
    LOAD(cells[DATA]);
    MPI_Win_unlock_all(win);
}

twin_fn *const flag_twins[] = {flag_overtakes_its_data,
                               data_is_an_accumulate,
                               flag_is_polled_by_loads,
                               load_of_a_counter,
                               wrong_flag,
                               flag_after_a_run_of_accumulates,
                               flag_among_many,
                               lock_made_of_a_swap,
                               wrong_counter,
                               NULL};
