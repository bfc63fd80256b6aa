/* Beyond MPI-5.0 12.5.3, which lets a lock be taken late: puts under two exclusive locks that all
 * ranks take in one order are one transaction, though nothing is read or flushed. The others queue
 * up behind a leader, and whoever comes last leaves its number in both cells. */
#include "window.h"

enum { ROUNDS = 8 };

static void write_both(const window_t *w, int leader, int unlocked_first, int64_t number)
{
    if (w->rank != leader)
        await_notice(w->comm, leader);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
    if (w->rank == leader) {
        for (int rank = 0; rank < w->size; rank++) {
            if (rank != leader)
                notify(w->comm, rank);
        }
        linger();
    }
    put_cell(w, &number, 0, 0);
    put_cell(w, &number, 1, 0);
    MPI_Win_unlock(unlocked_first, w->win);
    if (w->rank == leader)
        linger();
    MPI_Win_unlock(1 - unlocked_first, w->win);
}

static void write_in_rounds(window_t *w)
{
    for (int round = 0; round < ROUNDS; round++) {
        int leader = round / 2 % w->size, numbers = round * w->size + 1;
        check_case("rank %d leads, and rank %d is unlocked first", leader, round % 2);
        write_both(w, leader, round % 2, numbers + w->rank);
        window_settle(w);
        int64_t at_first = sum_over(w->comm, w->rank == 0 ? w->cells[0] : 0);
        int64_t at_second = sum_over(w->comm, w->rank == 1 ? w->cells[0] : 0);
        CHECK_EQ(at_second, at_first);
        CHECK(at_first >= numbers && at_first != numbers + leader);
    }
}

static void rule(void)
{
    if (world_size > 1)
        on_main_windows(CELL, write_in_rounds);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
