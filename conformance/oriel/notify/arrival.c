/* A counter rises by one once the data is there, or has been read, and with no flush. */
#include "rules.h"

#include <stdlib.h>
#include <string.h>

enum { DATA, READY, COUNTERS, LONG = 40000, BLOCKS = 12 };

static void fill(int64_t *cells, int count, int stride, int64_t first)
{
    for (int i = 0; i < count; i++)
        cells[i * stride] = first + i;
}

/* From the end, where a transfer that is still under way would show. */
static int wrong_cells(const int64_t *cells, int count, int stride, int64_t first, int step)
{
    int wrong = 0;
    for (int i = count - 1; i >= 0; i--)
        wrong += cells[i * stride] != first + (int64_t)step * i;
    return wrong;
}

static void tell_previous(const window_t *w)
{
    CHECK_OK(MPIX_Put_notify(NULL, 0, MPI_BYTE, w->previous, 0, 0, MPI_BYTE, READY, w->win));
}

/* The target overwrites its memory as soon as the counter rises, which a get must not see. */
static void try_form(const window_t *w, int form, int count, int stride, MPI_Count turn)
{
    int64_t *source = allocate(count * CELL), *result = allocate(count * CELL);
    routine_t plain = routine_plain(form_routine(form));
    operation_t call = operation_on_cell(w, w->next, 0, result);
    call.origin = source;
    call.count = call.result_count = call.target_count = count;
    if (stride > 1) {
        MPI_Type_vector(count, 1, stride, MPI_INT64_T, &call.target_type);
        MPI_Type_commit(&call.target_type);
        call.target_count = 1;
    }
    fill(source, count, 1, 7);
    fill(w->cells, count, stride, turn);
    tell_previous(w);
    CHECK_EQ(await_value(w, READY, turn), turn);
    CHECK_OK(form_start(form, &call, DATA));
    CHECK_EQ(await_value(w, DATA, turn), turn);
    int64_t first = plain == PUT ? 7 : plain == GET ? turn : 7 + turn;
    CHECK_EQ(wrong_cells(w->cells, count, stride, first, plain >= ACCUMULATE ? 2 : 1), 0);
    memset(w->cells, 0, (size_t)count * stride * CELL);
    if (form_routine(form) < RPUT)
        MPI_Win_flush_local(w->next, w->win);
    if (plain == GET || plain == GET_ACCUMULATE)
        CHECK_EQ(wrong_cells(result, count, 1, turn, 1), 0);
    if (stride > 1)
        MPI_Type_free(&call.target_type);
    free(source);
    free(result);
}

/* Large counts differ only in the bindings, so the long shapes take turns at them. */
static void every_form_notifies(window_t *w)
{
    static const struct {
        int count, stride;
    } shapes[] = {{0, 1}, {1, 1}, {600, 1}, {LONG, 1}, {3, 2}, {LONG / 16, 3}};
    MPI_Count turn = 0;
    begin(w, COUNTERS);
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        for (int form = 0; form < FORMS; form++) {
            if ((form / (FORMS / 2) + i + w->kind) % 2 == 0)
                try_form(w, form, shapes[i].count, shapes[i].stride, ++turn);
        }
    }
    end(w);
    CHECK_EQ(value_of(w, DATA), turn);
}

/* Oriel's own promise. Short and long blocks take different routes. */
static void one_origins_counts_are_in_order(window_t *w)
{
    const int part = 3 * LONG / BLOCKS;
    int64_t *source = allocate(BLOCKS * part * CELL);
    fill(source, BLOCKS * part, 1, 1);
    begin(w, 1);
    for (int i = 0; i < BLOCKS; i++)
        MPIX_Put_notify(source + i * part, i % 2 ? part : 1, MPI_INT64_T, w->next,
                        cell_at(w, w->next, i * part), i % 2 ? part : 1, MPI_INT64_T, 0, w->win);
    for (int i = 0; i < BLOCKS; i++) {
        await_value(w, 0, i + 1);
        CHECK_EQ(wrong_cells(w->cells + i * part, i % 2 ? part : 1, 1, 1 + i * part, 1), 0);
    }
    end(w);
    free(source);
}

/* The target holds no lock, and the origin only waits for a message of the host's. */
static void origin_need_not_help(window_t *w)
{
    int64_t *source = allocate(LONG * CELL);
    fill(source, LONG, 1, 1);
    MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, 1);
    if (w->rank == 0 && w->size > 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
        CHECK_OK(MPIX_Put_notify(source, LONG, MPI_INT64_T, 1, cell_at(w, 1, 0), LONG, MPI_INT64_T,
                                 0, w->win));
        await_notice(w->comm, 1);
        MPI_Win_unlock(1, w->win);
    } else if (w->rank == 1) {
        CHECK_EQ(await_value(w, 0, 1), 1);
        CHECK_EQ(wrong_cells(w->cells, LONG, 1, 1, 1), 0);
        notify(w->comm, 0);
    }
    meet(w->comm);
    free(source);
}

/* The notification comes only after a long send that needs the polling rank's MPI. */
static void a_loop_drives_the_host(window_t *w)
{
    int64_t *message = allocate(4 * LONG * CELL);
    MPI_Request request;
    begin(w, 1);
    if (w->rank == 0 && w->size > 1) {
        MPI_Isend(message, 4 * LONG, MPI_INT64_T, 1, 5, w->comm, &request);
        await(&request);
        put_cell_notify(w, message, 1, 0, 0);
    } else if (w->rank == 1) {
        MPI_Irecv(message, 4 * LONG, MPI_INT64_T, 0, 5, w->comm, &request);
        CHECK_EQ(await_value(w, 0, 1), 1);
        await(&request);
    }
    end(w);
    free(message);
}

/* An origin may be shorter than its target, or with MPI_NO_OP absent. Each counts once. */
static void partial_updates_count_once(window_t *w)
{
    int64_t got[2] = {-1, -1};
    operation_t call = operation_on_cell(w, w->next, 0, got);
    call.result_count = call.target_count = 2;
    w->cells[1] = 5;
    begin(w, 1);
    for (int turn = 0; turn < 3; turn++) {
        call.count = turn == 0 ? 1 : 0;
        call.op = turn == 2 ? MPI_NO_OP : MPI_SUM;
        CHECK_OK(form_start(GET_ACCUMULATE, &call, 0));
        MPI_Win_flush(w->next, w->win);
        CHECK_EQ(got[0], turn == 0 ? 0 : -1);
        CHECK_EQ(got[1], 5);
    }
    call.rank = MPI_PROC_NULL;
    for (int form = 0; form < FORMS; form++) {
        call.op = MPI_SUM;
        CHECK_OK(form_start(form, &call, 0));
    }
    end(w);
    CHECK_EQ(value_of(w, 0), 3);
}

static void own_rank_is_a_target(window_t *w)
{
    const int64_t value = 9;
    begin(w, 1);
    CHECK_OK(put_cell_notify(w, &value, w->rank, 0, 0));
    CHECK_EQ(await_value(w, 0, 1), 1);
    CHECK_EQ(w->cells[0], value);
    end(w);
}

void arrival_rules(void)
{
    on_every_window(LONG * CELL, every_form_notifies);
    on_main_windows(3 * LONG * CELL, one_origins_counts_are_in_order);
    on_main_windows(LONG * CELL, origin_need_not_help);
    on_window(WINDOW_ALLOCATE, CELL, MPI_INFO_NULL, a_loop_drives_the_host);
    on_main_windows(2 * CELL, partial_updates_count_once);
    on_main_windows(CELL, own_rank_is_a_target);
}
