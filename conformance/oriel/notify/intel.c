/* Intel MPI's calls. These rules use no other, and hold on Intel MPI without Oriel too. */
#include "placement.h"
#include "rules.h"

static MPI_Count read_counter(const window_t *w, int counter)
{
    MPI_Count value = -1;
    CHECK_OK(MPIX_Win_get_notify(w->win, counter, &value));
    return value;
}

static void put_one(const window_t *w, const int64_t *value, int counter)
{
    CHECK_OK(MPIX_Put_notify(value, 1, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 1, MPI_INT64_T,
                             counter, w->win));
}

static void transfers_count_from_what_was_set(window_t *w)
{
    const int64_t value = 3;
    const MPI_Count start = INT64_C(1) << 40;
    int64_t got = 0;
    CHECK_OK(MPIX_Win_create_notify(w->win, 2 + w->rank));
    CHECK_OK(MPIX_Win_set_notify(w->win, 1, start));
    meet(w->comm);
    MPI_Win_lock_all(0, w->win);
    put_one(w, &value, 1);
    while (read_counter(w, 1) == start) {
    }
    placement_refresh(w);
    CHECK_EQ(w->cells[0], value);
    MPI_Win_flush(w->next, w->win);
    CHECK_OK(MPIX_Get_notify_c(&got, 1, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 1,
                               MPI_INT64_T, 0, w->win));
    CHECK_OK(MPIX_Put_notify_c(&value, 0, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 0,
                               MPI_INT64_T, 0, w->win));
    while (read_counter(w, 0) < 2) {
    }
    MPI_Win_unlock_all(w->win);
    CHECK_EQ(got, value);
    CHECK_EQ(read_counter(w, 1), start + 1);
    CHECK_OK(MPIX_Win_free_notify(w->win));
    CHECK_OK(MPIX_Win_create_notify(w->win, 2));
    CHECK_EQ(read_counter(w, 1), 0);
    CHECK_OK(MPIX_Win_free_notify(w->win));
}

/* A request asks for at least a value, and leaves the counter as it is. */
static void requests_wait_for_a_value(window_t *w)
{
    const int64_t value = 4;
    MPI_Request requests[3];
    int is_done;
    MPIX_Win_create_notify(w->win, 1);
    MPIX_Win_set_notify(w->win, 0, 5);
    CHECK_OK(MPIX_Win_get_notify_request(w->win, 0, 3, &requests[0]));
    CHECK_OK(MPIX_Win_get_notify_request(w->win, 0, 6, &requests[1]));
    CHECK_OK(MPIX_Win_get_notify_request(w->win, 0, 70, &requests[2]));
    await(&requests[0]);
    MPI_Test(&requests[1], &is_done, MPI_STATUS_IGNORE);
    CHECK(!is_done);
    meet(w->comm);
    MPI_Win_lock_all(0, w->win);
    put_one(w, &value, 0);
    CHECK_OK(MPI_Wait(&requests[1], MPI_STATUS_IGNORE));
    CHECK(requests[1] == MPI_REQUEST_NULL);
    placement_refresh(w);
    CHECK_EQ(w->cells[0], value);
    CHECK_EQ(read_counter(w, 0), 6);
    MPI_Win_unlock_all(w->win);
    MPI_Test(&requests[2], &is_done, MPI_STATUS_IGNORE);
    CHECK(!is_done);
    MPIX_Win_set_notify(w->win, 0, 70);
    await(&requests[2]);
    MPIX_Win_free_notify(w->win);
}

static void fence_epochs_notify_too(window_t *w)
{
    const int64_t value = 6;
    MPIX_Win_create_notify(w->win, 1);
    MPI_Win_fence(0, w->win);
    put_one(w, &value, 0);
    MPI_Win_fence(0, w->win);
    CHECK_EQ(read_counter(w, 0), 1);
    placement_refresh(w);
    CHECK_EQ(w->cells[0], value);
    CHECK_OK(MPIX_Win_free_notify(w->win));
}

static void errors_have_intels_classes(window_t *w)
{
    MPI_Count value;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPIX_Win_free_notify(w->win), MPI_ERR_WIN);
    MPI_Win_lock_all(0, w->win);
    CHECK_CLASS(MPIX_Win_create_notify(w->win, 2), MPI_ERR_RMA_SYNC);
    MPI_Win_unlock_all(w->win);
    CHECK_OK(MPIX_Win_create_notify(w->win, 2));
    CHECK_CLASS(MPIX_Win_create_notify(w->win, 2), MPI_ERR_WIN);
    CHECK_CLASS(MPIX_Win_get_notify(w->win, 2, &value), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Win_set_notify(w->win, -1, 0), MPI_ERR_ARG);
    MPI_Win_lock_all(0, w->win);
    CHECK_CLASS(MPIX_Win_free_notify(w->win), MPI_ERR_RMA_SYNC);
    MPI_Win_unlock_all(w->win);
    CHECK_OK(MPIX_Win_free_notify(w->win));
}

void intel_rules(void)
{
    static const window_kind_t kinds[] = {WINDOW_ALLOCATE, WINDOW_CREATE_MALLOC};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        on_window(kinds[i], CELL, MPI_INFO_NULL, transfers_count_from_what_was_set);
        on_window(kinds[i], CELL, MPI_INFO_NULL, requests_wait_for_a_value);
        on_window(kinds[i], CELL, MPI_INFO_NULL, fence_epochs_notify_too);
    }
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, errors_have_intels_classes);
}
