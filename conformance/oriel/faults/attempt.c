#include "attempt.h"

#include <stdio.h>
#include <stdlib.h>

enum { CELLS = ATTEMPT_BYTES / CELL };

void check_bulk_transfers(window_t *w)
{
    static int64_t sent[CELLS], got[CELLS], wanted[CELLS], round;
    MPI_Aint at = cell_at(w, w->next, 0);
    round = sum_over(w->comm, round) + 1; /* a node's own window may have failed on some ranks */
    round %= 1000003;
    for (int i = 0; i < CELLS; i++) {
        sent[i] = i + round;
        wanted[i] = 2 * sent[i];
    }
    epoch_choose(w, EPOCH_LOCK_EXCLUSIVE);
    epoch_open(w, w->next);
    MPI_Put(sent, CELLS, MPI_INT64_T, w->next, at, CELLS, MPI_INT64_T, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Accumulate(sent, CELLS, MPI_INT64_T, w->next, at, CELLS, MPI_INT64_T, MPI_SUM, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Get(got, CELLS, MPI_INT64_T, w->next, at, CELLS, MPI_INT64_T, w->win);
    epoch_close(w, w->next);
    CHECK_BYTES(got, wanted, sizeof got);
    CHECK_BYTES(w->cells, wanted, sizeof wanted);
}

/* Collective: the number of ranks on which the call failed. */
static int count_failures(const window_t *w, int code)
{
    if (code != MPI_SUCCESS) {
        char text[MPI_MAX_ERROR_STRING];
        int length = 0;
        MPI_Error_string(code, text, &length);
        CHECK(length > 0);
        printf("rank %d was refused: %s\n", world_rank, text);
    }
    return (int)sum_over(w->comm, code != MPI_SUCCESS);
}

static bool attach(window_t *w)
{
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    int failures = count_failures(w, MPI_Win_attach(w->win, w->base, ATTEMPT_BYTES));
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_ARE_FATAL);
    gather_addresses(w->comm, w->base, w->starts);
    return failures == 0;
}

static bool attempt(window_kind_t kind, MPI_Aint bytes)
{
    static int64_t own[CELLS];
    window_t w = {
        .kind = kind, .cells = own, .bytes = kind <= WINDOW_SHARED ? bytes : ATTEMPT_BYTES};
    int failures = count_failures(&w, window_make(&w, MPI_INFO_NULL));
    bool works = failures == 0;
    if (!CHECK(works || failures == w.size))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    if (works && window_is_dynamic(&w))
        works = attach(&w);
    if (works)
        check_bulk_transfers(&w);
    if (failures == 0)
        MPI_Win_free(&w.win);
    free(w.starts);
    return works;
}

int attempt_each_flavor(MPI_Aint bytes)
{
    const window_kind_t kinds[] = {WINDOW_ALLOCATE, WINDOW_CREATE_STATIC, WINDOW_DYNAMIC_STATIC,
                                   WINDOW_SHARED};
    int failed = 0;
    for (int i = 0; i < COUNT_OF(kinds); i++)
        failed += !attempt(kinds[i], bytes);
    return failed;
}
