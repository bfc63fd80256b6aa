/* Long transfers in both directions at once. In each turn the ranks form pairs, and each rank
 * starts one transfer to its partner, on a slot that no other turn uses. A rank's sends thus wait
 * among its replies to the partner's gets. There are two windows, so that a flush on one leaves the
 * transfers on the other under way. */
#include "rounds.h"

#include <stdlib.h>
#include <string.h>

enum { WINDOWS = 2, TURNS = 16, SLOT_CELLS = 64000, SLOT_BYTES = SLOT_CELLS * CELL };

typedef struct transfer {
    int target, window, cells;
    routine_t routine;
    reduction_t reduction; /* REPLACE for a put, NO_OP for a get */
    bool at_once;          /* it is completed locally as soon as it has been started */
    uint64_t source_seed, slot_seed;
} transfer_t;

typedef struct buffers {
    uint64_t *source, *result; /* both are NULL once the transfer is finished */
    MPI_Request request;
} buffers_t;

/* The round in progress. In each turn this rank has a transfer of its own and its partner's. */
static window_t *windows[WINDOWS];
static const char *round_name;
static epoch_kind_t epoch;
static transfer_t outgoing[TURNS], incoming[TURNS];
static buffers_t buffers[TURNS];

/* Gets go mostly to the second window and are left under way; the rest mostly do the opposite. */
static transfer_t roll_transfer(dice_t *dice, int target)
{
    static const routine_t routines[] = {PUT, PUT, ACCUMULATE, GET, GET, GET, GET_ACCUMULATE};
    bool is_passive = epoch == EPOCH_LOCK_ALL;
    routine_t plain = routines[roll(dice, COUNT_OF(routines))];
    transfer_t transfer = {.target = target, .reduction = plain == GET ? NO_OP : REPLACE};
    transfer.routine = is_passive && one_in(dice, 3) ? plain + RPUT : plain;
    if (routine_has_op(plain) && !one_in(dice, 4))
        transfer.reduction = SUM;
    transfer.window = (plain == GET) != one_in(dice, 8);
    transfer.at_once = is_passive && (plain != GET) != one_in(dice, 8);
    transfer.cells = SLOT_CELLS - roll(dice, SLOT_CELLS * 7 / 8);
    transfer.source_seed = roll_bits(dice);
    transfer.slot_seed = roll_bits(dice);
    return transfer;
}

static void plan(dice_t *dice)
{
    /* Two ranks are partners if they add up to this, round the ring. */
    int pair_sum = roll(dice, world_size);
    for (int turn = 0; turn < TURNS; turn++) {
        if (one_in(dice, 8))
            pair_sum = roll(dice, world_size);
        for (int origin = 0; origin < world_size; origin++) {
            int partner = (pair_sum + world_size - origin) % world_size;
            transfer_t transfer = roll_transfer(dice, partner);
            if (origin == world_rank)
                outgoing[turn] = transfer;
            if (partner == world_rank)
                incoming[turn] = transfer;
        }
    }
}

static uint64_t *make_pattern(int cells, uint64_t seed)
{
    uint64_t *pattern = allocate(cells * sizeof *pattern);
    fill_pattern(pattern, cells * sizeof *pattern, seed);
    return pattern;
}

static void *slot_of(int turn)
{
    return windows[incoming[turn].window]->base + turn * SLOT_BYTES;
}

static void prepare(int turn)
{
    const transfer_t *transfer = &outgoing[turn];
    fill_pattern(slot_of(turn), incoming[turn].cells * CELL, incoming[turn].slot_seed);
    buffers[turn] = (buffers_t){make_pattern(transfer->cells, transfer->source_seed),
                                allocate(transfer->cells * CELL), MPI_REQUEST_NULL};
}

static void start(int turn)
{
    const transfer_t *transfer = &outgoing[turn];
    operation_t call = operation_on_cell(windows[transfer->window], transfer->target,
                                         turn * SLOT_CELLS, (int64_t *)buffers[turn].result);
    call.origin = buffers[turn].source;
    call.count = call.result_count = call.target_count = transfer->cells;
    call.type = call.result_type = call.target_type = MPI_UINT64_T;
    call.op = reduction_op(transfer->reduction);
    operation_call(transfer->routine, &call, &buffers[turn].request);
}

/* The transfer must be locally complete, or have a request. */
static void finish(int turn)
{
    const transfer_t *transfer = &outgoing[turn];
    routine_t plain = routine_plain(transfer->routine);
    uint64_t *source = buffers[turn].source, *fetched = buffers[turn].result;
    await(&buffers[turn].request);
    overwrite(source, transfer->cells * CELL);
    if (plain == GET || plain == GET_ACCUMULATE) {
        fill_pattern(source, transfer->cells * CELL, transfer->slot_seed);
        CHECK_BYTES(fetched, source, transfer->cells * CELL);
    }
    overwrite(fetched, transfer->cells * CELL);
    free(source);
    free(fetched);
    buffers[turn].source = buffers[turn].result = NULL;
}

/* Finishes the transfers before turn `end` that a flush or the end of an epoch has completed. */
static void finish_all(int end, int window, int target)
{
    for (int turn = end - 1; turn >= 0; turn--) {
        if (buffers[turn].source != NULL && outgoing[turn].window == window &&
            (target == EVERY_TARGET || outgoing[turn].target == target))
            finish(turn);
    }
}

static void complete_locally(int turn)
{
    const transfer_t *transfer = &outgoing[turn];
    if (transfer->routine >= RPUT) {
        finish(turn);
    } else {
        MPI_Win_flush_local(transfer->target, windows[transfer->window]->win);
        finish_all(turn + 1, transfer->window, transfer->target);
    }
}

static void check_slot(int turn)
{
    const transfer_t *transfer = &incoming[turn];
    uint64_t *wanted = make_pattern(transfer->cells, transfer->slot_seed);
    uint64_t *sent = make_pattern(transfer->cells, transfer->source_seed);
    for (int i = 0; transfer->reduction != NO_OP && i < transfer->cells; i++)
        wanted[i] = sent[i] + (transfer->reduction == SUM ? wanted[i] : 0);
    CHECK_BYTES(slot_of(turn), wanted, transfer->cells * CELL);
    free(wanted);
    free(sent);
}

static void transfer_on_both(window_t *second)
{
    windows[1] = second;
    check_case("%s", round_name);
    for (int turn = 0; turn < TURNS; turn++)
        prepare(turn);
    for (int i = 0; i < WINDOWS; i++) {
        epoch_choose(windows[i], epoch);
        epoch_open(windows[i], 0);
    }
    for (int turn = 0; turn < TURNS; turn++) {
        start(turn);
        if (outgoing[turn].at_once)
            complete_locally(turn);
    }
    for (int i = 0; i < WINDOWS; i++) {
        epoch_close_access(windows[i], 0);
        finish_all(TURNS, i, EVERY_TARGET);
    }
    for (int i = 0; i < WINDOWS; i++)
        epoch_close_exposure(windows[i]);
    for (int turn = 0; turn < TURNS; turn++)
        check_slot(turn);
}

static void make_second_window(window_t *first)
{
    windows[0] = first;
    on_window(first->kind, first->bytes, MPI_INFO_NULL, transfer_on_both);
}

void round_of_long_transfers(model_t *model)
{
    static const window_kind_t kinds[] = {WINDOW_ALLOCATE, WINDOW_CREATE_MALLOC,
                                          WINDOW_CREATE_MIXED, WINDOW_DYNAMIC_MIXED};
    static const epoch_kind_t epochs[] = {EPOCH_LOCK_ALL, EPOCH_LOCK_ALL, EPOCH_LOCK_ALL,
                                          EPOCH_POST_START, EPOCH_FENCE};
    window_kind_t kind = kinds[roll(&model->dice, COUNT_OF(kinds))];
    epoch = epochs[roll(&model->dice, COUNT_OF(epochs))];
    round_name = model->round_name;
    plan(&model->dice);
    on_window(kind, TURNS * SLOT_BYTES, MPI_INFO_NULL, make_second_window);
    model->operations += TURNS * world_size;
}
