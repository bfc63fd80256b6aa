/* The draft's calls for counters. */
#include "rules.h"

static int count_at(const window_t *w, int rank)
{
    int count = -1;
    CHECK_OK(MPIX_Win_get_num_notify(w->win, rank, &count));
    return count;
}

/* No barrier follows the setting, which synchronises. The last size is past the suggested one. */
static void each_rank_sets_its_own_number(window_t *w)
{
    static const int sizes[] = {3, 1, 200, 5000};
    const int64_t one = 1;
    CHECK_EQ(count_at(w, w->next), 0);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        int last = sizes[i] + w->rank - 1;
        begin(w, last + 1);
        for (int rank = 0; rank < w->size; rank++)
            CHECK_EQ(count_at(w, rank), sizes[i] + rank);
        CHECK_OK(put_cell_notify(w, &one, w->next, 0, sizes[i] + w->next - 1));
        CHECK_EQ(await_value(w, last, 1), 1);
        for (int counter = 0; counter < last; counter += 1 + counter / 8)
            CHECK_EQ(value_of(w, counter), 0);
        MPI_Win_unlock_all(w->win);
    }
    CHECK_OK(MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, 0));
    CHECK_EQ(count_at(w, w->next), 0);
}

static void reset_reads_and_zeroes(window_t *w)
{
    const int64_t one = 1;
    MPI_Count value = -1;
    begin(w, 2);
    for (int i = 0; i < 5; i++)
        put_cell_notify(w, &one, w->next, i, i % 2);
    end(w);
    CHECK_OK(MPIX_Win_reset_notify_value(w->win, 0, &value));
    CHECK_EQ(value, 3);
    CHECK_EQ(value_of(w, 0), 0);
    CHECK_EQ(value_of(w, 1), 2);
    begin(w, 2);
    CHECK_EQ(value_of(w, 1), 0);
    end(w);
}

static void bounds_are_attributes(window_t *w)
{
    int *suggested, *most, found[3];
    MPI_Count *largest;
    MPI_Win_get_attr(w->win, MPIX_WIN_NOTIFICATION_NUM_SB, &suggested, &found[0]);
    MPI_Win_get_attr(w->win, MPIX_WIN_NOTIFICATION_NUM_UB, &most, &found[1]);
    MPI_Win_get_attr(w->win, MPIX_WIN_NOTIFICATION_VALUE_UB, &largest, &found[2]);
    if (!CHECK(found[0] && found[1] && found[2]))
        return;
    CHECK(*suggested > 0 && *suggested <= *most);
    CHECK_EQ(*largest, INT64_MAX);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    CHECK_OK(MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, w->rank == 0 ? *most : 1));
    CHECK_CLASS(MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, *most + 1), MPI_ERR_ARG);
    CHECK_EQ(count_at(w, 0), *most);
    CHECK_EQ(value_of(w, w->rank == 0 ? *most - 1 : 0), 0);
}

void counter_rules(void)
{
    on_main_windows(CELL, each_rank_sets_its_own_number);
    on_main_windows(5 * CELL, reset_reads_and_zeroes);
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, bounds_are_attributes);
}
