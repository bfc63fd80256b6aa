/* Beyond MPI-5.0 12.5.3, which lets a lock be taken late: MPI_Win_lock and MPI_Win_lock_all return
 * holding their locks. Rank 0 locks, and only then lets rank 1 ask for a lock that conflicts. Each
 * draws a ticket under its lock, and rank 0 must get the first, however late it draws. */
#include "lock.h"

enum { FIRST, SECOND, TARGETS = 3 };

static int64_t tickets[TARGETS];

static void draw_in_turn(const window_t *w, lock_kind_t first, lock_kind_t second, int target)
{
    check_case("%s, then %s, on rank %d", lock_name(first), lock_name(second), target);
    if (w->rank == FIRST) {
        lock_take(w, first, target);
        notify(w->comm, SECOND);
        await_notice(w->comm, SECOND);
        linger();
        CHECK_EQ(fetch_cell(w, MPI_SUM, 1, target, 0), tickets[target]);
        lock_release(w, first, target);
    } else if (w->rank == SECOND) {
        await_notice(w->comm, FIRST);
        notify(w->comm, FIRST);
        lock_take(w, second, target);
        CHECK_EQ(fetch_cell(w, MPI_SUM, 1, target, 0), tickets[target] + 1);
        lock_release(w, second, target);
    }
    tickets[target] += 2;
    meet(w->comm);
}

/* The target is the first rank, the second, or one that takes no part. */
static void try_each_conflict(window_t *w)
{
    for (int target = 0; target < TARGETS && target < w->size; target++) {
        tickets[target] = 0;
        draw_in_turn(w, LOCK_EXCLUSIVE, LOCK_EXCLUSIVE, target);
        for (lock_kind_t shared = LOCK_SHARED; shared <= LOCK_ALL; shared++) {
            draw_in_turn(w, LOCK_EXCLUSIVE, shared, target);
            draw_in_turn(w, shared, LOCK_EXCLUSIVE, target);
        }
    }
}

static void rule(void)
{
    if (world_size > 1)
        on_main_windows(CELL, try_each_conflict);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
