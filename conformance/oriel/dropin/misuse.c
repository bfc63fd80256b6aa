/* Misuses of MPI that some stock MPI runs, one to a case.
 *
 *   misuse fatal                    under the default handler, those that any host may run must run
 *   misuse return                   the same under MPI_ERRORS_RETURN
 *   misuse fail                     each must give its error class, and change no byte
 *   misuse record FILE [SKIP]...    for a stock MPI: writes which cases it runs, on which windows
 *   misuse compare FILE             under MPI_ERRORS_RETURN, just those must run
 *
 * A SKIP names what crashes or hangs the stock MPI: a case, a colon, and the first letters of the
 * windows' flavors, as in swap_of_reals:ac. */
#include "window.h"

#include <stdio.h>
#include <string.h>

static const int64_t seven = 7;
static bool is_recording, must_run, has_run;

/* Makes the one call of a case that breaks a rule, and gives whether it ran. */
#define MISUSE(call, class) note_outcome(call, class, #call, #class, __LINE__)

static bool note_outcome(int code, int class, const char *call, const char *class_name, int line)
{
    if (!is_recording)
        check_class(code, must_run ? MPI_SUCCESS : class, call, must_run ? "success" : class_name,
                    __FILE__, line);
    return has_run = code == MPI_SUCCESS;
}

/* A stock MPI is asked only whether it accepts a call. */
static void check_cell(int64_t got, int64_t if_run)
{
    if (!is_recording)
        CHECK_EQ(got, has_run ? if_run : 0);
}

/* A stock MPI may crash if an operation arrives after its window has gone. */
static void let_stock_settle(const window_t *w)
{
    if (!is_recording)
        return;
    meet(w->comm);
    linger();
    meet(w->comm);
}

static void close_and_check(window_t *w, int64_t if_run)
{
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_cell(w->cells[0], if_run);
}

static void request_in_epoch(window_t *w, epoch_kind_t kind)
{
    int64_t seen = 0;
    MPI_Request request;
    w->cells[0] = 40 + w->rank;
    epoch_choose(w, kind);
    epoch_open(w, w->next);
    if (MISUSE(MPI_Rget(&seen, 1, MPI_INT64_T, w->next, cell_at(w, w->next, 0), 1, MPI_INT64_T,
                        w->win, &request),
               MPI_ERR_RMA_SYNC))
        await(&request);
    check_cell(seen, 40 + w->next);
    epoch_close(w, w->next);
}

static void request_in_fence(window_t *w)
{
    request_in_epoch(w, EPOCH_FENCE);
}

static void request_in_start(window_t *w)
{
    request_in_epoch(w, EPOCH_POST_START);
}

static void put_as(window_t *w, int count, MPI_Datatype type, int target_count)
{
    MPI_Win_fence(0, w->win);
    MISUSE(MPI_Put(&seven, count, type, w->next, cell_at(w, w->next, 0), target_count, MPI_INT64_T,
                   w->win),
           MPI_ERR_TYPE);
    close_and_check(w, seven);
}

static void put_of_reals(window_t *w)
{
    put_as(w, 1, MPI_DOUBLE, 1);
}

static void put_of_fewer_reals(window_t *w)
{
    put_as(w, 1, MPI_DOUBLE, 2);
}

static void put_of_halves(window_t *w)
{
    put_as(w, 2, MPI_INT, 1);
}

static void accumulate_as(window_t *w, int count, MPI_Datatype type, MPI_Datatype target_type,
                          MPI_Op op, int class)
{
    MPI_Win_fence(0, w->win);
    MISUSE(MPI_Accumulate(&seven, count, type, w->next, cell_at(w, w->next, 0), 1, target_type, op,
                          w->win),
           class);
    close_and_check(w, seven);
}

static void replace_with_bytes(window_t *w)
{
    accumulate_as(w, CELL, MPI_BYTE, MPI_INT64_T, MPI_REPLACE, MPI_ERR_TYPE);
}

static void sum_of_unsigned(window_t *w)
{
    accumulate_as(w, 1, MPI_UINT64_T, MPI_INT64_T, MPI_SUM, MPI_ERR_TYPE);
}

static void fetch_into_bytes(window_t *w)
{
    int64_t old = 0;
    w->cells[0] = seven;
    MPI_Win_fence(0, w->win);
    MISUSE(MPI_Get_accumulate(&seven, 1, MPI_INT64_T, &old, CELL, MPI_BYTE, w->next,
                              cell_at(w, w->next, 0), 1, MPI_INT64_T, MPI_SUM, w->win),
           MPI_ERR_TYPE);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_cell(old, seven);
    check_cell(w->cells[0] - seven, seven);
}

static void sum_of_bytes(window_t *w)
{
    const unsigned char much = 200;
    w->base[0] = 100;
    MPI_Win_fence(0, w->win);
    MISUSE(MPI_Accumulate(&much, 1, MPI_BYTE, w->next, byte_at(w, w->next, 0), 1, MPI_BYTE, MPI_SUM,
                          w->win),
           MPI_ERR_OP);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_cell(w->base[0] - 100, 44 - 100);
}

/* An int, a gap that must stay as it is, and a double. */
static void replace_of_struct(window_t *w)
{
    const int64_t sent[] = {-1, seven};
    int64_t first = 0;
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, CELL},
                           (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &type);
    MPI_Type_commit(&type);
    MPI_Win_fence(0, w->win);
    MISUSE(MPI_Accumulate(sent, 1, type, w->next, cell_at(w, w->next, 0), 1, type, MPI_REPLACE,
                          w->win),
           MPI_ERR_TYPE);
    memcpy(&first, sent, sizeof(int));
    close_and_check(w, first);
    check_cell(w->cells[1], seven);
    MPI_Type_free(&type);
}

static void swap_as(window_t *w, MPI_Datatype type)
{
    const int64_t zero = 0;
    int64_t old = -1;
    MPI_Win_fence(0, w->win);
    MISUSE(MPI_Compare_and_swap(&seven, &zero, &old, type, w->next, cell_at(w, w->next, 0), w->win),
           MPI_ERR_TYPE);
    close_and_check(w, seven);
    check_cell(old + 1, 1);
}

static void swap_of_reals(window_t *w)
{
    swap_as(w, MPI_DOUBLE);
}

static void swap_of_derived(window_t *w)
{
    MPI_Datatype one;
    MPI_Type_dup(MPI_INT64_T, &one);
    swap_as(w, one);
    MPI_Type_free(&one);
}

static void fetch_of_derived(window_t *w)
{
    const int64_t pair[] = {3, 4};
    int64_t old[2];
    MPI_Datatype two;
    MPI_Type_contiguous(2, MPI_INT64_T, &two);
    MPI_Type_commit(&two);
    MPI_Win_fence(0, w->win);
    MISUSE(MPI_Fetch_and_op(pair, old, two, w->next, cell_at(w, w->next, 0), MPI_SUM, w->win),
           MPI_ERR_TYPE);
    close_and_check(w, 3);
    check_cell(w->cells[1], 4);
    MPI_Type_free(&two);
}

/* Rank 0 polls with nothing else, so the sync must serve the put. */
static void sync_without_lock(window_t *w)
{
    if (!MISUSE(MPI_Win_sync(w->win), MPI_ERR_RMA_SYNC) || is_recording)
        return;
    if (w->rank == w->size - 1) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        add_to_cell(w, &seven, 0, 0);
        MPI_Win_unlock(0, w->win);
    }
    while (w->rank == 0 && *(volatile int64_t *)w->cells != seven)
        MPI_Win_sync(w->win);
}

static void flush_without_epoch(window_t *w)
{
    MISUSE(MPI_Win_flush(w->next, w->win), MPI_ERR_RMA_SYNC);
}

static void flush_all_without_epoch(window_t *w)
{
    MISUSE(MPI_Win_flush_all(w->win), MPI_ERR_RMA_SYNC);
}

static void flush_local_without_epoch(window_t *w)
{
    MISUSE(MPI_Win_flush_local(w->next, w->win), MPI_ERR_RMA_SYNC);
}

static void flush_of_unlocked_rank(window_t *w)
{
    MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win);
    MISUSE(MPI_Win_flush(w->next, w->win), MPI_ERR_RMA_SYNC);
    MPI_Win_unlock(w->rank, w->win);
}

static void flush_in_epoch(window_t *w, epoch_kind_t kind)
{
    int64_t seen = 0;
    w->cells[0] = 40 + w->rank;
    epoch_choose(w, kind);
    epoch_open(w, w->next);
    get_cell(w, &seen, w->next, 0);
    if (MISUSE(MPI_Win_flush(w->next, w->win), MPI_ERR_RMA_SYNC))
        check_cell(seen, 40 + w->next);
    epoch_close(w, w->next);
}

static void flush_in_fence(window_t *w)
{
    flush_in_epoch(w, EPOCH_FENCE);
}

static void flush_in_start(window_t *w)
{
    flush_in_epoch(w, EPOCH_POST_START);
}

static void lock_in_fence(window_t *w)
{
    MPI_Win_fence(0, w->win);
    put_cell(w, &seven, w->next, 0);
    if (MISUSE(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win), MPI_ERR_RMA_SYNC)) {
        check_cell(read_cell(w, w->next, 0), seven);
        MPI_Win_unlock(w->next, w->win);
    }
    meet(w->comm);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
}

static void fence_in_open_epoch(window_t *w)
{
    put_cell(w, &seven, w->next, 0);
    if (MISUSE(MPI_Win_fence(0, w->win), MPI_ERR_RMA_SYNC))
        check_cell(w->cells[0], seven);
    if (!is_recording)
        CHECK_OK(put_cell(w, &seven, w->next, 1));
}

static void fence_in_nocheck(window_t *w)
{
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    fence_in_open_epoch(w);
    MPI_Win_unlock_all(w->win);
}

static void fence_in_lock_all(window_t *w)
{
    MPI_Win_lock_all(0, w->win);
    fence_in_open_epoch(w);
    MPI_Win_unlock_all(w->win);
}

static void fence_in_lock(window_t *w)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    fence_in_open_epoch(w);
    MPI_Win_unlock(w->next, w->win);
}

static void fence_in_start(window_t *w)
{
    epoch_choose(w, EPOCH_POST_START);
    epoch_open(w, w->next);
    fence_in_open_epoch(w);
    epoch_close(w, w->next);
}

static void put_without_epoch(window_t *w)
{
    MISUSE(put_cell(w, &seven, w->next, 0), MPI_ERR_RMA_SYNC);
    close_and_check(w, seven);
}

static void put_after_last_fence(window_t *w)
{
    MPI_Win_fence(0, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    put_without_epoch(w);
}

static void put_to_unlocked_rank(window_t *w)
{
    MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win);
    MISUSE(put_cell(w, &seven, w->next, 0), MPI_ERR_RMA_SYNC);
    MPI_Win_unlock(w->rank, w->win);
    let_stock_settle(w);
    meet(w->comm);
    check_cell(w->cells[0], seven);
}

static void put_outside_start_group(window_t *w)
{
    MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win);
    MISUSE(put_cell(w, &seven, w->next, 0), MPI_ERR_RMA_SYNC);
    MPI_Win_complete(w->win);
    meet(w->comm);
    check_cell(w->cells[0], seven);
}

/* The put is not flushed, so it arrives only if the free completes it. */
static void free_in_epoch(window_t *w, epoch_kind_t kind)
{
    epoch_choose(w, kind);
    epoch_open(w, w->next);
    put_cell(w, &seven, w->next, 0);
    if (kind == EPOCH_POST_START)
        epoch_close_access(w, w->next);
    let_stock_settle(w);
    if (MISUSE(MPI_Win_free(&w->win), MPI_ERR_RMA_SYNC)) {
        if (w->kind > WINDOW_SHARED) /* whose memory outlives the window */
            check_cell(w->cells[0], seven);
    } else if (kind == EPOCH_POST_START) {
        epoch_close_exposure(w);
    } else {
        epoch_close(w, w->next);
    }
}

static void free_in_fence(window_t *w)
{
    free_in_epoch(w, EPOCH_FENCE);
}

static void free_in_lock(window_t *w)
{
    free_in_epoch(w, EPOCH_LOCK_EXCLUSIVE);
}

static void free_in_lock_all(window_t *w)
{
    free_in_epoch(w, EPOCH_LOCK_ALL);
}

static void free_after_post(window_t *w)
{
    free_in_epoch(w, EPOCH_POST_START);
}

static void free_in_start(window_t *w)
{
    MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win);
    if (!MISUSE(MPI_Win_free(&w->win), MPI_ERR_RMA_SYNC))
        MPI_Win_complete(w->win);
}

static void attach_inside(window_t *w, MPI_Aint offset)
{
    if (MISUSE(MPI_Win_attach(w->win, w->base + offset, w->bytes - offset), MPI_ERR_RMA_ATTACH))
        MPI_Win_detach(w->win, w->base + offset);
    if (!is_recording)
        check_untouched_and_usable(w);
}

static void attach_again(window_t *w)
{
    attach_inside(w, 0);
}

static void attach_of_slice(window_t *w)
{
    attach_inside(w, CELL);
}

static void detach_of_nothing(window_t *w)
{
    MISUSE(MPI_Win_detach(w->win, &seven), MPI_ERR_ARG);
}

enum {
    ANY_HOST = 1, /* tolerated under a fatal handler, whatever the host does */
    DYNAMIC = 2,  /* only for dynamic windows */
    NO_HOST = 4   /* never tolerated for the host's sake */
};

/* clang-format off */
#define CASE(name, traits) {#name, name, traits}

static const struct misuse {
    const char *name;
    window_fn *body;
    int traits;
} cases[] = {
    CASE(request_in_fence, ANY_HOST),
    CASE(request_in_start, ANY_HOST),
    CASE(put_of_reals, ANY_HOST),
    CASE(put_of_fewer_reals, ANY_HOST),
    CASE(put_of_halves, ANY_HOST),
    CASE(replace_with_bytes, ANY_HOST),
    CASE(sum_of_unsigned, ANY_HOST),
    CASE(fetch_into_bytes, ANY_HOST),
    CASE(sum_of_bytes, ANY_HOST),
    CASE(replace_of_struct, ANY_HOST),
    CASE(swap_of_reals, ANY_HOST),
    CASE(swap_of_derived, ANY_HOST),
    CASE(fetch_of_derived, ANY_HOST),
    CASE(sync_without_lock, ANY_HOST),
    CASE(flush_without_epoch, ANY_HOST),
    CASE(flush_all_without_epoch, ANY_HOST),
    CASE(flush_local_without_epoch, ANY_HOST),
    CASE(flush_of_unlocked_rank, ANY_HOST),
    CASE(flush_in_fence, ANY_HOST),
    CASE(flush_in_start, ANY_HOST),
    CASE(lock_in_fence, ANY_HOST),
    CASE(fence_in_nocheck, ANY_HOST),
    CASE(fence_in_lock_all, 0),
    CASE(fence_in_lock, 0),
    CASE(fence_in_start, 0),
    CASE(put_without_epoch, 0),
    CASE(put_after_last_fence, 0),
    CASE(put_to_unlocked_rank, 0),
    CASE(put_outside_start_group, 0),
    CASE(free_in_fence, ANY_HOST),
    CASE(free_in_lock, ANY_HOST),
    CASE(free_in_lock_all, ANY_HOST),
    CASE(free_after_post, 0),
    CASE(free_in_start, 0),
    CASE(attach_again, ANY_HOST | DYNAMIC),
    CASE(attach_of_slice, ANY_HOST | DYNAMIC),
    CASE(detach_of_nothing, ANY_HOST | DYNAMIC | NO_HOST),
};
/* clang-format on */

static const struct {
    char letter;
    window_kind_t kind;
} flavors[] = {{'a', WINDOW_ALLOCATE},
               {'s', WINDOW_SHARED},
               {'c', WINDOW_CREATE_MIXED},
               {'d', WINDOW_DYNAMIC_MIXED}};

/* What the file holds for each case and flavor. */
enum { RUNS = 'R', FAILS = 'F', SKIPPED = '-' };
static char outcomes[COUNT_OF(cases)][COUNT_OF(flavors)];

static const struct misuse *current;
static const char *mode;
static char **operands;

static void commit_misuse(window_t *w)
{
    if (strcmp(mode, "fatal") != 0)
        MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    check_case("%s", current->name);
    /* A rank that is alone on its node can reach no other, which several cases need. */
    if (w->size > 1)
        current->body(w);
}

static bool is_skipped(char flavor)
{
    size_t length = strlen(current->name);
    for (char **skip = operands + 1; *skip != NULL; skip++) {
        if (strncmp(*skip, current->name, length) == 0 && (*skip)[length] == ':')
            return strchr(*skip + length, flavor) != NULL;
    }
    return false;
}

static char expected(char flavor, char recorded)
{
    if ((current->traits & DYNAMIC) && flavor != 'd')
        return SKIPPED;
    if (is_recording)
        return is_skipped(flavor) ? SKIPPED : RUNS;
    if (strcmp(mode, "compare") == 0)
        return current->traits & NO_HOST ? FAILS : recorded;
    if (strcmp(mode, "fail") == 0)
        return FAILS;
    return current->traits & ANY_HOST ? RUNS : SKIPPED;
}

static void transfer_outcomes(void)
{
    FILE *file = fopen(operands[0], is_recording ? "w" : "r");
    REQUIRE(file != NULL);
    REQUIRE(is_recording ? fwrite(outcomes, sizeof outcomes, 1, file) == 1
                         : fread(outcomes, sizeof outcomes, 1, file) == 1);
    REQUIRE(fclose(file) == 0);
}

static void rule(void)
{
    is_recording = strcmp(mode, "record") == 0;
    if (strcmp(mode, "compare") == 0)
        transfer_outcomes();
    for (int i = 0; i < COUNT_OF(cases); i++) {
        current = &cases[i];
        for (int j = 0; j < COUNT_OF(flavors); j++) {
            char *outcome = &outcomes[i][j];
            *outcome = expected(flavors[j].letter, *outcome);
            if (*outcome == SKIPPED)
                continue;
            must_run = *outcome == RUNS;
            on_window(flavors[j].kind, (MPI_Aint)4 * CELL, MPI_INFO_NULL, commit_misuse);
            *outcome = has_run ? RUNS : FAILS;
        }
    }
    if (is_recording && world_rank == 0)
        transfer_outcomes();
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    mode = argv[1];
    operands = argv + 2;
    return check_run(argc, argv, rule);
}
