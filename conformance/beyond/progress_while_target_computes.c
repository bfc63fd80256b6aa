/* Beyond MPI-5.0 12.7.3, which lets an origin wait for its target to call MPI: whole epochs finish
 * while the target stays outside MPI. The target leaves only when it sees a flag that is written
 * after they have finished, so no time is measured. */
#include "placement.h"

#include <time.h>

enum { FLAG, COUNTER, BULK, CELLS = 40000, GIVE_UP_SECONDS = 10 };

static void finish_epochs(window_t *w)
{
    static int64_t sent[CELLS], got[CELLS];
    const int64_t raised = 1;
    fill_pattern(sent, sizeof sent, w->kind);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    CHECK_EQ(fetch_cell(w, MPI_SUM, 5, 0, COUNTER), 0);
    MPI_Put(sent, CELLS, MPI_INT64_T, 0, cell_at(w, 0, BULK), CELLS, MPI_INT64_T, w->win);
    MPI_Win_unlock(0, w->win);
    MPI_Win_lock_all(0, w->win);
    MPI_Get(got, CELLS, MPI_INT64_T, 0, cell_at(w, 0, BULK), CELLS, MPI_INT64_T, w->win);
    CHECK_EQ(read_cell(w, 0, COUNTER), 5);
    MPI_Win_unlock_all(w->win);
    CHECK_BYTES(got, sent, sizeof sent);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
    put_cell(w, &raised, 0, FLAG);
    MPI_Win_unlock(0, w->win);
}

static void compute_until_flag(window_t *w)
{
    const volatile int64_t *flag = &w->cells[FLAG];
    for (time_t start = time(NULL); *flag == 0 && time(NULL) - start < GIVE_UP_SECONDS;)
        placement_refresh(w);
    CHECK_EQ(*flag, 1);
}

static void reach_busy_target(window_t *w)
{
    if (w->rank == 0 && w->size > 1) {
        notify(w->comm, 1);
        compute_until_flag(w);
    } else if (w->rank == 1) {
        await_notice(w->comm, 0);
        finish_epochs(w);
    }
    meet(w->comm);
}

static void rule(void)
{
    for (window_kind_t kind = 0; kind < WINDOW_KINDS && !check_failed(MPI_COMM_WORLD); kind++)
        on_window(kind, (BULK + CELLS) * CELL, MPI_INFO_NULL, reach_busy_target);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
