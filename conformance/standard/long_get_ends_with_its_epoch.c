/* MPI-5.0 12.5: a get belongs to its epoch. The target may overwrite its window as soon as that has
 * ended there, and a long get must see none of the new values. */
#include "window.h"

#include <stdlib.h>

enum { ORIGIN, TARGET };
enum { CELLS = 150001, ROUNDS = 3 };

/* It starts at the end, which is the part that leaves last. */
static void fill(const window_t *w, int64_t value)
{
    for (int i = CELLS - 1; i >= 0; i--)
        w->cells[i] = value;
}

static void overwrite_after_the_epoch(const window_t *w, bool is_locked, int64_t round)
{
    if (is_locked) {
        await_notice(w->comm, ORIGIN);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
        fill(w, round + 1);
        MPI_Win_unlock(TARGET, w->win);
        return;
    }
    MPI_Group origin = group_of(w, 1, (int[]){ORIGIN});
    MPI_Win_post(origin, 0, w->win);
    MPI_Win_wait(w->win);
    fill(w, round + 1);
    MPI_Group_free(&origin);
}

static void get_in_an_epoch(const window_t *w, bool is_locked, int64_t round)
{
    int64_t *got = allocate((size_t)CELLS * CELL);
    MPI_Group target = group_of(w, 1, (int[]){TARGET});
    if (is_locked) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        read_cell(w, TARGET, 0); /* the lock is now held, whatever the stack */
        notify(w->comm, TARGET);
    } else {
        MPI_Win_start(target, 0, w->win);
    }
    MPI_Get(got, CELLS, MPI_INT64_T, TARGET, cell_at(w, TARGET, 0), CELLS, MPI_INT64_T, w->win);
    CHECK_OK(is_locked ? MPI_Win_unlock(TARGET, w->win) : MPI_Win_complete(w->win));
    for (int i = 0; i < CELLS && CHECK_EQ(got[i], round); i++)
        continue;
    MPI_Group_free(&target);
    free(got);
}

static void get_before_overwriting(window_t *w)
{
    for (int64_t round = 0; w->size > TARGET && round < (int64_t)2 * ROUNDS; round++) {
        if (w->rank == ORIGIN)
            get_in_an_epoch(w, round % 2 == 0, round);
        else if (w->rank == TARGET)
            overwrite_after_the_epoch(w, round % 2 == 0, round);
        window_settle(w);
    }
}

static void rule(void)
{
    on_main_windows((MPI_Aint)CELLS * CELL, get_before_overwriting);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
