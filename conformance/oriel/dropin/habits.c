/* Breaches of the standard that endanger no data, and that some stock MPI runs.
 *
 *   habits [--return] [--refused] [--drain] [NAME]
 *
 * --return sets MPI_ERRORS_RETURN. With --refused each breach must give its error class, and
 * otherwise its data. --drain adds those that need the device's MPID_Win_drain. */
#include "window.h"

#include <stdlib.h>
#include <string.h>

static bool sets_handler, is_refused, can_drain;
static const char *chosen;
static const int64_t seven = 7;

/* Whether the call went through, as it should or should not have. */
#define BEND(call, class) went_through(CHECK_CLASS(call, is_refused ? (class) : MPI_SUCCESS))

static bool went_through(bool is_as_wanted)
{
    return is_as_wanted && !is_refused;
}

static void request_in_active_epoch(window_t *w)
{
    w->cells[0] = 40 + w->rank;
    for (epoch_kind_t kind = EPOCH_FENCE; kind <= EPOCH_POST_START; kind++) {
        int64_t seen = 0;
        MPI_Request request;
        epoch_choose(w, kind);
        epoch_open(w, w->next);
        if (BEND(MPI_Rget(&seen, 1, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 1, MPI_INT64_T,
                          w->win, &request),
                 MPI_ERR_RMA_SYNC)) {
            await(&request);
            CHECK_EQ(seen, 40 + w->next);
        }
        epoch_close(w, w->next);
    }
}

static void unlike_types(window_t *w)
{
    const double real = 2.5;
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    MPI_Win_fence(0, w->win);
    BEND(MPI_Put(&real, 1, MPI_DOUBLE, w->next, cell_at(w, w->next, 0), 1, MPI_INT64_T, w->win),
         MPI_ERR_TYPE);
    BEND(MPI_Put(&seven, 2, MPI_INT, w->next, cell_at(w, w->next, 1), 1, MPI_INT64_T, w->win),
         MPI_ERR_TYPE);
    BEND(MPI_Accumulate(&real, CELL, MPI_BYTE, w->next, cell_at(w, w->next, 2), 1, MPI_DOUBLE,
                        MPI_REPLACE, w->win),
         MPI_ERR_TYPE);
    BEND(MPI_Accumulate(&seven, 1, MPI_UINT64_T, w->next, cell_at(w, w->next, 3), 1, MPI_INT64_T,
                        MPI_SUM, w->win),
         MPI_ERR_TYPE);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    const int64_t wanted[2][4] = {{bits, seven, bits, seven}, {0}};
    CHECK_BYTES(w->cells, wanted[is_refused], sizeof *wanted);
}

static void derived_atomics(window_t *w)
{
    const int64_t zero = 0, pair[] = {3, 4};
    int64_t old[3];
    MPI_Datatype one, two;
    MPI_Type_dup(MPI_INT64_T, &one);
    MPI_Type_contiguous(2, MPI_INT64_T, &two);
    MPI_Type_commit(&two);
    MPI_Win_fence(0, w->win);
    BEND(MPI_Compare_and_swap(&seven, &zero, old, one, w->next, cell_at(w, w->next, 0), w->win),
         MPI_ERR_TYPE);
    BEND(MPI_Fetch_and_op(pair, old + 1, two, w->next, cell_at(w, w->next, 1), MPI_SUM, w->win),
         MPI_ERR_TYPE);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    const int64_t wanted[2][3] = {{seven, 3, 4}, {0}};
    CHECK_BYTES(w->cells, wanted[is_refused], sizeof *wanted);
    MPI_Type_free(&one);
    MPI_Type_free(&two);
}

static void swap_of_reals(window_t *w)
{
    const double zero = 0, real = 2.5;
    double old = -1;
    MPI_Win_fence(0, w->win);
    BEND(MPI_Compare_and_swap(&real, &zero, &old, MPI_DOUBLE, w->next, cell_at(w, w->next, 0),
                              w->win),
         MPI_ERR_TYPE);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    CHECK_BYTES(w->cells, is_refused ? &zero : &real, CELL);
    CHECK(old == (is_refused ? -1 : 0));
}

static void sum_of_bytes(window_t *w)
{
    const unsigned char much = 200;
    w->base[0] = 100;
    MPI_Win_fence(0, w->win);
    BEND(MPI_Accumulate(&much, 1, MPI_BYTE, w->next, byte_at(w, w->next, 0), 1, MPI_BYTE, MPI_SUM,
                        w->win),
         MPI_ERR_OP);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    CHECK_EQ(w->base[0], is_refused ? 100 : 44);
}

/* Rank 0 polls with nothing else, so the sync must serve the put. */
static void sync_without_lock(window_t *w)
{
    if (!BEND(MPI_Win_sync(w->win), MPI_ERR_RMA_SYNC))
        return;
    if (w->rank == w->size - 1) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        add_to_cell(w, &seven, 0, 0);
        MPI_Win_unlock(0, w->win);
    }
    while (w->rank == 0 && *(volatile int64_t *)w->cells != seven)
        MPI_Win_sync(w->win);
}

static void flush_without_lock(window_t *w)
{
    BEND(MPI_Win_flush(w->next, w->win), MPI_ERR_RMA_SYNC);
    BEND(MPI_Win_flush_all(w->win), MPI_ERR_RMA_SYNC);
    MPI_Win_fence(0, w->win);
    BEND(MPI_Win_flush_local_all(w->win), MPI_ERR_RMA_SYNC);
    MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win);
    BEND(MPI_Win_flush_local(w->next, w->win), MPI_ERR_RMA_SYNC);
    MPI_Win_unlock(w->rank, w->win);
}

static void fence_inside_lock_all(window_t *w)
{
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    put_cell(w, &seven, w->next, 0);
    if (BEND(MPI_Win_fence(0, w->win), MPI_ERR_RMA_SYNC))
        CHECK_EQ(w->cells[0], seven);
    CHECK_OK(put_cell(w, &seven, w->next, 1));
    CHECK_OK(MPI_Win_unlock_all(w->win));
}

static void detach_of_nothing(window_t *w)
{
    if (window_is_dynamic(w))
        BEND(MPI_Win_detach(w->win, &seven), MPI_ERR_ARG);
}

static void flush_in_active_epoch(window_t *w)
{
    for (epoch_kind_t kind = EPOCH_FENCE; kind <= EPOCH_POST_START; kind++) {
        int64_t seen = 0;
        w->cells[0] = 40 + w->rank;
        epoch_choose(w, kind);
        epoch_open(w, w->next);
        get_cell(w, &seen, w->next, 0);
        if (BEND(MPI_Win_flush(w->next, w->win), MPI_ERR_RMA_SYNC))
            CHECK_EQ(seen, 40 + w->next);
        epoch_close(w, w->next);
    }
}

static void lock_in_fence_epoch(window_t *w)
{
    MPI_Win_fence(0, w->win);
    put_cell(w, &seven, w->next, 0);
    if (BEND(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win), MPI_ERR_RMA_SYNC)) {
        CHECK_EQ(read_cell(w, w->next, 0), seven);
        MPI_Win_unlock(w->next, w->win);
    }
    meet(w->comm);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
}

/* The put is not flushed, so it arrives only if the free closes its epoch. */
static void free_in_epoch(epoch_kind_t kind)
{
    int64_t cell = 0;
    int next = (world_rank + 1) % world_size;
    MPI_Win win;
    MPI_Win_create(&cell, CELL, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (sets_handler)
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (kind == EPOCH_FENCE)
        MPI_Win_fence(0, win);
    else if (kind == EPOCH_LOCK_ALL)
        MPI_Win_lock_all(0, win);
    else
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    MPI_Put(&seven, 1, MPI_INT64_T, next, 0, 1, MPI_INT64_T, win);
    if (!BEND(MPI_Win_free(&win), MPI_ERR_RMA_SYNC)) {
        CHECK_OK(kind == EPOCH_FENCE      ? MPI_Win_fence(0, win)
                 : kind == EPOCH_LOCK_ALL ? MPI_Win_unlock_all(win)
                                          : MPI_Win_unlock(next, win));
        MPI_Win_free(&win);
    }
    CHECK_EQ(cell, seven);
}

#define HABIT(name, needs_drain)                                                                   \
    {                                                                                              \
#name, name, needs_drain                                                                   \
    }

static const struct habit {
    const char *name;
    window_fn *body;
    bool needs_drain;
} habits[] = {HABIT(request_in_active_epoch, false),
              HABIT(unlike_types, false),
              HABIT(derived_atomics, false),
              HABIT(swap_of_reals, false),
              HABIT(sum_of_bytes, false),
              HABIT(sync_without_lock, false),
              HABIT(flush_without_lock, false),
              HABIT(fence_inside_lock_all, false),
              HABIT(detach_of_nothing, false),
              HABIT(flush_in_active_epoch, true),
              HABIT(lock_in_fence_epoch, true)};

static const struct habit *current;

static void show_habit(window_t *w)
{
    if (sets_handler)
        MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    check_case("%s", current->name);
    current->body(w);
}

static bool is_wanted(const char *name, bool needs_drain)
{
    return chosen != NULL ? strcmp(chosen, name) == 0 : can_drain || is_refused || !needs_drain;
}

static void rule(void)
{
    for (current = habits; current < habits + COUNT_OF(habits); current++) {
        if (is_wanted(current->name, current->needs_drain))
            on_main_windows(4 * CELL, show_habit);
    }
    if (is_wanted("free_while_locked", false)) {
        free_in_epoch(EPOCH_LOCK_ALL);
        free_in_epoch(EPOCH_LOCK_EXCLUSIVE);
    }
    if (is_wanted("free_in_fence_epoch", true))
        free_in_epoch(EPOCH_FENCE);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        sets_handler |= strcmp(argv[i], "--return") == 0;
        is_refused |= strcmp(argv[i], "--refused") == 0;
        can_drain |= strcmp(argv[i], "--drain") == 0;
        chosen = argv[i][0] != '-' ? argv[i] : chosen;
    }
    return check_run(argc, argv, rule);
}
