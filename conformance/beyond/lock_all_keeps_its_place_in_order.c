/* Beyond MPI-5.0 12.5.3, which lets a lock be taken late: a lock-all is in effect before its
 * caller's next lock, so ranks that lock two windows in one order never deadlock. Nor does a writer
 * that holds two of the first window's locks, in either order, deadlock with a reader that uses
 * neither. */
#include "window.h"

enum { READER, WRITER, ROUNDS = 6 };

static const window_t *first;

static void add_one(const window_t *w, int rank)
{
    fetch_cell(w, MPI_SUM, 1, rank, 0);
}

static void read_second_then_first(const window_t *second, bool second_is_all)
{
    MPI_Win_lock_all(0, first->win);
    if (second_is_all)
        MPI_Win_lock_all(0, second->win);
    else
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WRITER, 0, second->win);
    add_one(second, WRITER);
    notify(second->comm, WRITER);
    for (int i = 0; i < 5; i++)
        linger();
    CHECK_EQ(read_cell(first, WRITER, 0), read_cell(second, WRITER, 0) / 2);
    if (second_is_all)
        MPI_Win_unlock_all(second->win);
    else
        MPI_Win_unlock(WRITER, second->win);
    MPI_Win_unlock_all(first->win);
}

static void write_first_then_second(const window_t *second)
{
    await_notice(second->comm, READER);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WRITER, 0, first->win);
    add_one(first, WRITER);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WRITER, 0, second->win);
    add_one(second, WRITER);
    MPI_Win_unlock(WRITER, second->win);
    MPI_Win_unlock(WRITER, first->win);
}

/* The reader's lock-all waits for the holder of rank 2's lock, who then wants rank 1's. */
static void cross_a_writer(const window_t *second)
{
    if (second->rank == READER) {
        await_notice(second->comm, WRITER);
        notify(second->comm, WRITER);
        MPI_Win_lock_all(0, first->win);
        MPI_Win_lock(MPI_LOCK_SHARED, READER, 0, second->win);
        CHECK_EQ(read_cell(first, 2, 0), 1);
        MPI_Win_unlock(READER, second->win);
        MPI_Win_unlock_all(first->win);
    } else if (second->rank == WRITER) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, first->win);
        add_one(first, 2);
        notify(second->comm, READER);
        await_notice(second->comm, READER);
        linger();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WRITER, 0, first->win);
        read_cell(first, WRITER, 0);
        MPI_Win_unlock(WRITER, first->win);
        MPI_Win_unlock(2, first->win);
    }
}

static void lock_both(window_t *second)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (second->rank == READER)
            read_second_then_first(second, round % 2);
        else if (second->rank == WRITER)
            write_first_then_second(second);
        meet(second->comm);
    }
    if (second->size > 2)
        cross_a_writer(second);
    meet(second->comm);
}

static void with_a_second(window_t *w)
{
    first = w;
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, lock_both);
}

static void rule(void)
{
    if (world_size == 1)
        return;
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, with_a_second);
    on_window(WINDOW_DYNAMIC_MALLOC, CELL, MPI_INFO_NULL, with_a_second);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
