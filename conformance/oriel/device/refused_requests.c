/* The target of a dynamic window refuses an MPI_Rget after the call has returned. Whichever call
 * completes it raises the error, once, on the window's handler. Its neighbours are not affected. */
#include "counters.h"

#include <stdlib.h>

enum { WAIT, TEST, WAITANY, TESTANY, WAITALL, TESTALL, WAITSOME, TESTSOME, FLUSH, FREE, WAYS };
enum { REQUESTS = 3, BAD = 1, LONG_CELLS = 100000, UNTOUCHED = -7 };

static int raised;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void count_error(MPI_Win *win, int *code, ...)
{
    (void)win;
    CHECK_CLASS(*code, MPI_ERR_RMA_RANGE);
    raised++;
}

static void note_statuses(int code, int count, const int *indices, const MPI_Status *statuses,
                          int *codes)
{
    if (code == MPI_SUCCESS)
        return;
    CHECK_CLASS(code, MPI_ERR_IN_STATUS);
    for (int i = 0; i < count; i++)
        codes[indices != NULL ? indices[i] : i] = statuses[i].MPI_ERROR;
}

/* Makes one call that may complete some of the requests, and notes their codes. */
static void complete_some(int way, int next, MPI_Request *requests, int *codes)
{
    MPI_Status statuses[REQUESTS];
    int flag, count, indices[REQUESTS], index = next, code;
    if (way >= WAITALL) {
        code = way == WAITALL    ? MPI_Waitall(REQUESTS, requests, statuses)
               : way == TESTALL  ? MPI_Testall(REQUESTS, requests, &flag, statuses)
               : way == WAITSOME ? MPI_Waitsome(REQUESTS, requests, &count, indices, statuses)
                                 : MPI_Testsome(REQUESTS, requests, &count, indices, statuses);
        bool is_some = way >= WAITSOME;
        note_statuses(code, is_some ? count : REQUESTS, is_some ? indices : NULL, statuses, codes);
        return;
    }
    code = way == WAIT      ? MPI_Wait(&requests[next], MPI_STATUS_IGNORE)
           : way == TEST    ? MPI_Test(&requests[next], &flag, MPI_STATUS_IGNORE)
           : way == WAITANY ? MPI_Waitany(REQUESTS, requests, &index, MPI_STATUS_IGNORE)
                            : MPI_Testany(REQUESTS, requests, &index, &flag, MPI_STATUS_IGNORE);
    if (code != MPI_SUCCESS && CHECK(index >= 0 && index < REQUESTS))
        codes[index] = code;
}

/* The bad one ends a cell past the region. */
static void refuse_one_of_three(const window_t *w, int way, int cells, int64_t *got)
{
    MPI_Request requests[REQUESTS];
    int codes[REQUESTS] = {MPI_SUCCESS, MPI_SUCCESS, MPI_SUCCESS};
    check_case("way %d, %d cells", way, cells);
    raised = 0;
    for (ptrdiff_t i = 0; i < REQUESTS; i++) {
        got[i * cells] = UNTOUCHED;
        CHECK_OK(MPI_Rget(&got[i * cells], cells, MPI_INT64_T, w->next,
                          cell_at(w, w->next, i == BAD ? LONG_CELLS + 1 - cells : 0), cells,
                          MPI_INT64_T, w->win, &requests[i]));
    }
    if (way == FREE)
        MPI_Request_free(&requests[BAD]);
    if (way >= FLUSH)
        CHECK_CLASS(MPI_Win_flush(w->next, w->win), MPI_ERR_RMA_RANGE);
    for (int next = 0; next < REQUESTS; next += requests[next] == MPI_REQUEST_NULL)
        if (requests[next] != MPI_REQUEST_NULL)
            complete_some(way >= FLUSH ? WAIT : way, next, requests, codes);
    CHECK_OK(MPI_Win_flush(w->next, w->win));
    CHECK_EQ(raised, 1);
    for (ptrdiff_t i = 0; i < REQUESTS; i++) {
        CHECK_CLASS(codes[i], i == BAD && way < FLUSH ? MPI_ERR_RMA_RANGE : MPI_SUCCESS);
        CHECK_EQ(got[i * cells], i == BAD ? UNTOUCHED : 5);
    }
}

/* Neither refusal may hide the other. */
static void refuse_a_put_too(const window_t *w, int64_t *got)
{
    MPI_Request request;
    MPI_Aint outside = cell_at(w, w->next, LONG_CELLS);
    CHECK_OK(put_cell(w, got, w->next, LONG_CELLS));
    CHECK_OK(MPI_Rget(&got[1], 1, MPI_INT64_T, w->next, outside, 1, MPI_INT64_T, w->win, &request));
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Win_flush(w->next, w->win), MPI_ERR_RMA_RANGE);
}

static void complete_in_every_way(window_t *w)
{
    int64_t *got = allocate((size_t)REQUESTS * LONG_CELLS * CELL);
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(count_error, &handler);
    MPI_Win_set_errhandler(w->win, handler);
    MPI_Errhandler_free(&handler);
    w->cells[0] = 5;
    window_settle(w);
    MPI_Win_lock_all(0, w->win);
    for (int way = 0; way < WAYS; way++) {
        refuse_one_of_three(w, way, 1, got);
        refuse_one_of_three(w, way, LONG_CELLS, got);
    }
    refuse_a_put_too(w, got);
    CHECK_OK(MPI_Win_unlock_all(w->win));
    free(got);
}

static void rule(void)
{
    on_counted_window(WINDOW_DYNAMIC_MALLOC, (MPI_Aint)LONG_CELLS * CELL, complete_in_every_way);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
