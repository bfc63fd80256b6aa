/* What is refused moves no byte and raises no counter. */
#include "rules.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 20000 };

static void check_nothing_happened(window_t *w, int counters)
{
    for (int counter = 0; counter < counters; counter++)
        CHECK_EQ(value_of(w, counter), 0);
    check_untouched_and_usable(w);
}

/* The number that counts is the target's. */
static void bad_index_is_refused(window_t *w)
{
    const int indices[] = {-1, w->next + 1, INT_MAX, INT_MIN};
    int64_t got[2] = {5, 5};
    MPI_Count value = 5;
    operation_t call = operation_on_cell(w, w->next, 0, got);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    CHECK_CLASS(form_start(PUT, &call, 0), MPIX_ERR_RMA_NOTIFICATION);
    MPI_Win_unlock_all(w->win);
    begin(w, w->rank + 1);
    for (int i = 0; i < COUNT_OF(indices) * FORMS; i++)
        CHECK_CLASS(form_start(i % FORMS, &call, indices[i / FORMS]), MPIX_ERR_RMA_NOTIFICATION);
    call.result_count = call.target_count = 2;
    CHECK_CLASS(form_start(GET_ACCUMULATE, &call, indices[1]), MPIX_ERR_RMA_NOTIFICATION);
    call.count = call.result_count = call.target_count = 0;
    CHECK_CLASS(form_start(PUT, &call, indices[1]), MPIX_ERR_RMA_NOTIFICATION);
    CHECK_CLASS(MPIX_Win_get_notify_value(w->win, w->rank + 1, &value), MPIX_ERR_RMA_NOTIFICATION);
    CHECK_CLASS(MPIX_Win_reset_notify_value(w->win, -1, &value), MPIX_ERR_RMA_NOTIFICATION);
    end(w);
    CHECK(got[0] == 5 && got[1] == 5 && value == 5);
    check_nothing_happened(w, w->rank + 1);
}

/* A dynamic window's target may be the one to refuse, which the flush then reports. */
static void bad_range_raises_no_counter(window_t *w)
{
    int64_t *source = allocate((CELLS + 1) * CELL), *got = allocate((CELLS + 1) * CELL);
    memset(source, 1, (CELLS + 1) * CELL);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    begin(w, 2);
    for (int i = 0; i < FORMS; i++) {
        int inside = i < FORMS / 2 ? 1 : CELLS;
        operation_t call = operation_on_cell(w, w->next, CELLS - inside, got);
        call.origin = source;
        call.count = call.result_count = call.target_count = inside + 1;
        int code = form_start(i, &call, 0);
        CHECK_OK(MPIX_Put_notify(NULL, 0, MPI_BYTE, w->next, 0, 0, MPI_BYTE, 1, w->win));
        int later = MPI_Win_flush(w->next, w->win);
        CHECK_CLASS(code != MPI_SUCCESS ? code : later, MPI_ERR_RMA_RANGE);
    }
    end(w);
    CHECK_EQ(value_of(w, 1), FORMS);
    check_nothing_happened(w, 1);
    free(source);
    free(got);
}

static void epoch_must_be_passive(window_t *w)
{
    static const epoch_kind_t active[] = {EPOCH_FENCE, EPOCH_POST_START};
    int64_t got;
    operation_t call = operation_on_cell(w, w->next, 0, &got);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, 1);
    CHECK_CLASS(form_start(PUT, &call, 0), MPI_ERR_RMA_SYNC);
    for (int i = 0; i < COUNT_OF(active); i++) {
        epoch_choose(w, active[i]);
        epoch_open(w, w->next);
        for (int form = 0; form < FORMS; form++)
            CHECK_CLASS(form_start(form, &call, 0), MPI_ERR_RMA_SYNC);
        epoch_close(w, w->next);
    }
    MPI_Win_lock_all(0, w->win);
    CHECK_CLASS(MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, 2), MPI_ERR_RMA_SYNC);
    end(w);
    check_nothing_happened(w, 1);
}

static void bad_arguments_are_named(window_t *w)
{
    char text[MPI_MAX_ERROR_STRING];
    int count, length;
    MPI_Count value;
    return_errors();
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, 1);
    CHECK_CLASS(MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, w->rank == 0 ? -1 : 2),
                w->rank == 0 ? MPI_ERR_ARG : MPI_SUCCESS);
    CHECK_OK(MPIX_Win_get_num_notify(w->win, 0, &count));
    CHECK_EQ(count, 1);
    CHECK_CLASS(MPIX_Win_get_num_notify(w->win, w->size, &count), MPI_ERR_RANK);
    CHECK_CLASS(MPIX_Win_get_num_notify(w->win, 0, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Win_get_notify_value(w->win, 0, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Win_get_notify_value(MPI_WIN_NULL, 0, &value), MPI_ERR_WIN);
    MPI_Error_string(MPIX_Win_get_notify_value(w->win, 77, &value), text, &length);
    CHECK(strstr(text, "MPIX_Win_get_notify_value") != NULL && strstr(text, "counter 77") != NULL);
}

/* Intel MPI itself checks no index here. A request that can no longer be met must not hang. */
static void requests_end_with_their_counters(window_t *w)
{
    MPI_Request request;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPIX_Win_create_notify(w->win, 1);
    CHECK_CLASS(MPIX_Win_get_notify_request(w->win, 1, 1, &request), MPI_ERR_ARG);
    CHECK_OK(MPIX_Win_get_notify_request(w->win, 0, 1, &request));
    CHECK_OK(MPIX_Win_free_notify(w->win));
    await(&request);
}

void refusal_rules(void)
{
    on_main_windows(2 * CELL, bad_index_is_refused);
    on_main_windows(CELLS * CELL, bad_range_raises_no_counter);
    on_window(WINDOW_ALLOCATE, 2 * CELL, MPI_INFO_NULL, epoch_must_be_passive);
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, bad_arguments_are_named);
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, requests_end_with_their_counters);
}
