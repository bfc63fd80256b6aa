/* MPI-5.0 12.3.5, "Request-based RMA Communication Operations": when a request completes, a
 * source may be overwritten and a result has arrived, strided or not. */
#include "window.h"

enum { CELLS = 20000, BLOCK = 100 };

static void fill(int64_t *cells, int count, int64_t factor)
{
    for (int i = 0; i < count; i++)
        cells[i] = factor * (i + 1);
}

static void finish(MPI_Request *request, bool by_polling)
{
    if (by_polling)
        await(request);
    else
        MPI_Wait(request, MPI_STATUS_IGNORE);
    CHECK(*request == MPI_REQUEST_NULL);
}

static void use_requests(window_t *w, int count, int stride, bool by_polling)
{
    static int64_t source[CELLS], result[CELLS], wanted[CELLS];
    MPI_Aint at = cell_at(w, w->next, 0);
    MPI_Datatype type;
    MPI_Request request;
    int block = count == CELLS ? BLOCK : 1;
    MPI_Type_vector(count / block, block, stride * block, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    fill(source, count, 1);
    MPI_Rput(source, count, MPI_INT64_T, w->next, at, 1, type, w->win, &request);
    finish(&request, by_polling);
    fill(source, count, 10);
    MPI_Win_flush(w->next, w->win);
    MPI_Raccumulate(source, count, MPI_INT64_T, w->next, at, 1, type, MPI_SUM, w->win, &request);
    finish(&request, by_polling);
    fill(source, count, 100);
    fill(wanted, count, 11);
    MPI_Rget_accumulate(source, count, MPI_INT64_T, result, count, MPI_INT64_T, w->next, at, 1,
                        type, MPI_SUM, w->win, &request);
    finish(&request, by_polling);
    CHECK_BYTES(result, wanted, count * CELL);
    fill(source, count, -1);
    fill(wanted, count, 111);
    MPI_Win_flush(w->next, w->win);
    MPI_Rget(result, count, MPI_INT64_T, w->next, at, 1, type, w->win, &request);
    finish(&request, by_polling);
    CHECK_BYTES(result, wanted, count * CELL);
    MPI_Win_flush(w->next, w->win);
    MPI_Type_free(&type);
}

static void use_each_request_form(window_t *w)
{
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    for (int round = 0; round < 4; round++) {
        int count = round < 2 ? 3 : CELLS, stride = 1 + round % 2;
        check_case("%d cells, stride %d", count, stride);
        use_requests(w, count, stride, (round + w->kind) % 2);
    }
    MPI_Win_unlock(w->next, w->win);
}

static void rule(void)
{
    on_every_window(2 * CELLS * CELL, use_each_request_form);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
