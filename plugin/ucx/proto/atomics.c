/* The atomics protocol: the target's network card applies accumulates, without its processor.
 *
 * A card's atomics are not coherent with a CPU's, so each element must always be updated by the
 * same one of the two. In a window that has chosen this protocol, an element of 8 bytes at an
 * address that is a multiple of 8 is the card's, whichever rank accumulates to it and however long
 * the operation. A neighbour, and the target itself, thus go through the card too. Every other
 * element is left to the CPU, and so is all of a window that could not be registered.
 *
 * The card adds integers, and compares and swaps. Any other operation reads the word, computes
 * here, and swaps the outcome in unless the word has changed meanwhile.
 *
 * Keys, sequence numbers and flushes are those of the RDMA protocol. */
#include "progress/engine.h"
#include "proto/flush.h"
#include "proto/message.h"
#include "proto/rdma_state.h"
#include "proto/select.h"

enum { WORD = sizeof(uint64_t), WORDS_AT_ONCE = 64 };

typedef struct word {
    int64_t offset;
    const void *origin; /* NULL for NO_OP */
    void *result;       /* or NULL */
    uint64_t expected;
    uint64_t found; /* what the card is to swap in, and then what it has found */
} word_t;

typedef struct update {
    oriel_rdma_t *rdma;
    oriel_key_t *key;
    oriel_operation_t *operation;
    oriel_op_t op;
    int count;
    word_t words[WORDS_AT_ONCE];
} update_t;

static const uint64_t zero;

static bool is_aligned(const update_t *update, int64_t offset)
{
    return (update->key->base + offset) % WORD == 0;
}

/* Whether one fetch-and-add does it. */
static bool is_addition(const update_t *update)
{
    oriel_type_t type = update->operation->access->type;
    return update->op == ORIEL_OP_NO_OP ||
           (update->op == ORIEL_OP_SUM && (type == ORIEL_TYPE_INT64 || type == ORIEL_TYPE_UINT64));
}

/* Every atomic fetches, so it has been applied when its request ends. */
static void post(const update_t *update, ucp_atomic_op_t code, int64_t offset, const void *operand,
                 void *result)
{
    oriel_rdma_post_atomic(update->rdma, update->key, code, offset, operand, result);
}

static void await(const update_t *update)
{
    update->rdma->target->win->stats.round_trips++;
    oriel_rdma_await(&update->operation->wait, update->rdma, update->rdma->last_atomic);
}

static void deliver(const word_t *word)
{
    if (word->result != NULL)
        memcpy(word->result, &word->found, WORD);
}

/* Tries once to replace each word with its outcome, and keeps those that had changed. */
static void try_swaps(update_t *update)
{
    oriel_kernel_fn *combine = oriel_kernels->reduce[update->operation->access->type][update->op];
    for (word_t *word = update->words; word < update->words + update->count; word++) {
        word->expected = word->found;
        combine((char *)&word->found, 0, word->origin, 0, WORD, 1);
        if (word->found != word->expected)
            post(update, UCP_ATOMIC_OP_CSWAP, word->offset, &word->expected, &word->found);
    }
    await(update);
    int kept = 0;
    for (const word_t *word = update->words; word < update->words + update->count; word++) {
        if (word->found == word->expected)
            deliver(word);
        else
            update->words[kept++] = *word;
    }
    update->count = kept;
}

static void update_words(update_t *update)
{
    bool adds = is_addition(update);
    for (word_t *word = update->words; word < update->words + update->count; word++)
        post(update, UCP_ATOMIC_OP_ADD, word->offset,
             adds && word->origin != NULL ? word->origin : &zero, &word->found);
    await(update);
    while (!adds && update->count > 0)
        try_swaps(update);
    for (int i = 0; i < update->count; i++)
        deliver(&update->words[i]);
    update->count = 0;
}

/* For a row that is not aligned, as an operation of its own. */
static void leave_to_cpu(const update_t *update, word_t first, int64_t bytes)
{
    oriel_access_t access = *update->operation->access;
    oriel_operation_t row = *update->operation;
    access.bytes = bytes;
    access.target = (oriel_buffer_t){0};
    access.origin = (oriel_buffer_t){.address = (void *)first.origin};
    access.result = (oriel_buffer_t){.address = first.result};
    access.request = NULL;
    row.access = &access;
    row.counter = ORIEL_NO_COUNTER;
    row.range.offset = row.range.low = first.offset;
    row.range.high = first.offset + bytes;
    oriel_engine_unlock();
    oriel_proto_start_checked(update->rdma->target, &row);
    oriel_engine_lock();
}

static void update_row(update_t *update, word_t first, int64_t bytes)
{
    for (int64_t at = 0; at < bytes; at += WORD) {
        update->words[update->count++] =
            (word_t){.offset = first.offset + at,
                     .origin = first.origin == NULL ? NULL : (const char *)first.origin + at,
                     .result = first.result == NULL ? NULL : (char *)first.result + at};
        if (update->count == WORDS_AT_ONCE)
            update_words(update);
    }
}

static void *row_of(const oriel_vector_t *side, int64_t row)
{
    return oriel_pointer(side->start + row * side->stride);
}

/* Returns whether it has left some row to the CPU. The others are complete. */
static ORIEL_OUT_OF_LINE bool update_all(update_t *update)
{
    const oriel_access_t *access = update->operation->access;
    oriel_action_t action = update->operation->action;
    oriel_cursor_t cursors[3];
    oriel_vector_t sides[3];
    int count = 1, origin = 0, result = 0;
    oriel_cursor_open(&cursors[0], &access->target, update->operation->range.offset, access->bytes);
    if (oriel_action_sends(action, update->op))
        oriel_cursor_open(&cursors[origin = count++], &access->origin,
                          oriel_address(access->origin.address), access->bytes);
    if (oriel_action_fetches(action))
        oriel_cursor_open(&cursors[result = count++], &access->result,
                          oriel_address(access->result.address), access->bytes);
    bool has_left_some = false;
    for (int64_t left = access->bytes, taken;
         left > 0 && (taken = oriel_cursor_take(cursors, count, left, sides)) > 0; left -= taken) {
        for (int64_t row = 0; row < sides[0].rows; row++) {
            word_t first = {.offset = sides[0].start + row * sides[0].stride,
                            .origin = origin == 0 ? NULL : row_of(&sides[origin], row),
                            .result = result == 0 ? NULL : row_of(&sides[result], row)};
            has_left_some |= !is_aligned(update, first.offset);
            if (is_aligned(update, first.offset))
                update_row(update, first, sides[0].length);
            else
                leave_to_cpu(update, first, sides[0].length);
        }
    }
    if (update->count > 0)
        update_words(update);
    return has_left_some;
}

/* Starts an operation that is one atomic, straight from the program's buffers. */
static void post_alone(const update_t *update)
{
    static uint64_t unwanted;
    const oriel_operation_t *operation = update->operation;
    const oriel_access_t *access = operation->access;
    void *result = oriel_action_fetches(operation->action) ? access->result.address : &unwanted;
    if (operation->action != ORIEL_ACTION_SWAP) {
        post(update, UCP_ATOMIC_OP_ADD, operation->range.offset,
             update->op == ORIEL_OP_NO_OP ? &zero : access->origin.address, result);
        return;
    }
    /* UCX takes the new value from the result's buffer, which a program may also compare with. */
    uint64_t expected;
    bool is_shared = access->compare == result;
    memcpy(&expected, access->compare, WORD);
    memmove(result, access->origin.address, WORD);
    post(update, UCP_ATOMIC_OP_CSWAP, operation->range.offset,
         is_shared ? &expected : access->compare, result);
    if (is_shared)
        await(update);
}

/* Gives the key if the card has some of the operation's elements, and otherwise NULL. A short and
 * an int have padding between them, which must not be written. */
static oriel_key_t *key_for(update_t *update)
{
    oriel_operation_t *operation = update->operation;
    const oriel_access_t *access = operation->access;
    if (oriel_type_sizes[access->type] != WORD || access->type == ORIEL_TYPE_SHORT_INT ||
        (update->key = oriel_rdma_enter_key(update->rdma, operation)) == NULL)
        return NULL;
    oriel_key_leave(update->key); /* it has no lease, and so lasts as long as the window */
    return access->target.layout != NULL || is_aligned(update, operation->range.offset)
               ? update->key
               : NULL;
}

static void flush(oriel_target_t *target, oriel_operation_t *operation)
{
    oriel_engine_unlock();
    oriel_flush_target(&operation->wait, target, ORIEL_LEVEL_REMOTE);
    oriel_engine_lock();
}

/* Accumulates stay in order even if they overlap with different types: each kind waits for the
 * other. */
static oriel_outcome_t start(oriel_target_t *target, oriel_operation_t *operation)
{
    oriel_access_t *access = operation->access;
    oriel_engine_lock();
    update_t update; /* its words are set as they are needed */
    oriel_rdma_t *rdma = update.rdma = oriel_rdma_prepare(target);
    update.operation = operation;
    update.op = oriel_action_op(operation->action, access);
    update.count = 0;
    if (key_for(&update) == NULL) {
        oriel_rdma_await(&operation->wait, rdma, rdma->last_atomic);
        rdma->has_used_cpu = true;
        oriel_engine_unlock();
        return ORIEL_PASSED;
    }
    oriel_process_require_atomics(target->process);
    if (rdma->has_used_cpu && !oriel_message_is_quiet(target))
        flush(target, operation);
    if (access->bytes == WORD && oriel_access_is_contiguous(operation->action, access) &&
        (operation->action == ORIEL_ACTION_SWAP || is_addition(&update))) {
        post_alone(&update);
        oriel_rdma_pace(&operation->wait, rdma);
        /* A neighbour's locks and counters do not wait for what goes by rkey. */
        oriel_rdma_finish(rdma, operation, !oriel_target_is(target, ORIEL_TARGET_RDMA));
    } else if (update_all(&update)) {
        flush(target, operation);
    }
    oriel_engine_unlock();
    access->route = ORIEL_ROUTE_RKEY;
    return ORIEL_STARTED;
}

const oriel_proto_t oriel_proto_atomics = {.name = "atomics", .start = start};
