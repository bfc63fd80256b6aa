/* MPI-5.0 12.5.2, "General Active Target Synchronization": a start is matched by posts from its
 * own group alone. A post for a later epoch neither opens it nor blocks one on the empty group. */
#include "window.h"

static void visit_each_target(window_t *w)
{
    linger();
    CHECK_OK(MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win));
    CHECK_OK(MPI_Win_complete(w->win));
    for (int target = 1; target < w->size; target++) {
        int64_t sent = target;
        MPI_Group group = group_of(w, 1, &target);
        MPI_Win_start(group, 0, w->win);
        put_cell(w, &sent, target, 0);
        MPI_Win_complete(w->win);
        MPI_Group_free(&group);
    }
}

static void visit_in_turn(window_t *w)
{
    const int origin = 0;
    CHECK_OK(MPI_Win_post(MPI_GROUP_EMPTY, 0, w->win));
    CHECK_OK(MPI_Win_wait(w->win));
    if (w->rank == origin) {
        visit_each_target(w);
        return;
    }
    /* The last target posts first. */
    for (int i = 0; i < 2 * (w->size - 1 - w->rank); i++)
        linger();
    MPI_Group group = group_of(w, 1, &origin);
    w->cells[0] = -1;
    MPI_Win_post(group, 0, w->win);
    MPI_Win_wait(w->win);
    CHECK_EQ(w->cells[0], w->rank);
    MPI_Group_free(&group);
}

static void rule(void)
{
    on_main_windows(CELL, visit_in_turn);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
