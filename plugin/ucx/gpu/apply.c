/* A put or get of a regular shape is one copy by the driver, straight from one side to the other.
 * Everything else goes in steps through host memory, where the CPU packs and combines it. */
#include "gpu/apply.h"

#include "base/config.h"

#include <stdlib.h>

enum { STEP_BYTES = ORIEL_GPU_PIECE_MAX / 2 };

/* In this order a put, and a get, each copy from one side to the next. */
enum { ORIGIN, TARGET, RESULT, SIDES };

typedef struct operation {
    oriel_memory_t memory; /* with no locks for a put or get */
    oriel_gpu_update_t update;
    unsigned used, on_gpu; /* a bit for each side */
    oriel_cursor_t cursors[SIDES];
    char *buffers; /* two of `step` bytes, or NULL until they are needed */
    int64_t step;
} operation_t;

_Static_assert(ORIEL_GPU_ORIGIN == 1 << ORIGIN && ORIEL_GPU_TARGET == 1 << TARGET &&
                   ORIEL_GPU_RESULT == 1 << RESULT,
               "the header's bits are these sides");

static bool examine(const oriel_buffer_t *buffer, int64_t bytes, unsigned side, unsigned *sides)
{
    bool is_on_gpu = false, is_known = oriel_gpu_examine(buffer, bytes, &is_on_gpu);
    *sides |= is_on_gpu ? side : 0;
    return is_known;
}

bool oriel_gpu_examine_buffers(oriel_action_t action, const oriel_access_t *access, unsigned *sides)
{
    int64_t bytes = access->bytes;
    return (!oriel_action_sends(action, oriel_action_op(action, access)) ||
            examine(&access->origin, bytes, ORIEL_GPU_ORIGIN, sides)) &&
           (!oriel_action_fetches(action) ||
            examine(&access->result, bytes, ORIEL_GPU_RESULT, sides)) &&
           (action != ORIEL_ACTION_SWAP ||
            examine(&(oriel_buffer_t){.address = (void *)access->compare}, bytes, ORIEL_GPU_COMPARE,
                    sides));
}

/* Whether what comes next is rows that the driver can take, all in one block or in host memory. If
 * they are in a block, sets that. */
static bool is_regular(operation_t *operation, int side, int64_t left, oriel_gpu_block_t *block)
{
    oriel_cursor_t *cursor = &operation->cursors[side];
    const oriel_piece_t *next = oriel_cursor_peek(cursor);
    if (next == NULL || next->runs.count > 0 ||
        (next->vector.rows > 1 && next->vector.stride < next->vector.length))
        return false;
    if ((operation->on_gpu >> side & 1) == 0)
        return true;
    const oriel_vector_t *rows = &next->vector;
    int64_t low = rows->start + cursor->used;
    int64_t high = rows->start + (rows->rows - 1) * rows->stride + rows->length;
    return oriel_gpu_locate(low, block) && block->end != 0 &&
           oriel_gpu_block_holds(block, low, rows->rows == 1 ? oriel_min(high, low + left) : high);
}

/* Whether one call copies much. Short rows of unlike lengths would take a call each, and so would
 * the short blocks of a list. */
static bool makes_a_long_copy(const oriel_cursor_t *pair, int64_t left)
{
    const oriel_vector_t *a = &pair[0].front.vector, *b = &pair[1].front.vector;
    int64_t bytes = oriel_min(a->length * a->rows, b->length * b->rows);
    if (a->rows > 1 && b->rows > 1 && a->length != b->length)
        bytes = oriel_min(a->length, b->length);
    return bytes >= oriel_min(left, STEP_BYTES);
}

/* Copies some of the `left` bytes, and returns how many; or 0 if they do not suit, or -1. The copy
 * runs in the window's context if it has one, since a neighbour's memory is mapped only there. */
static int64_t copy_directly(operation_t *operation, int from, int64_t left)
{
    oriel_gpu_block_t block;
    if (!is_regular(operation, from == ORIGIN ? ORIGIN : RESULT, left, &block) ||
        !is_regular(operation, TARGET, left, &block) ||
        !makes_a_long_copy(&operation->cursors[from], left))
        return 0;
    char *stage;
    const oriel_gpu_runtime_t *runtime = oriel_gpu_enter(&block, &stage);
    if (runtime == NULL)
        return -1;
    oriel_vector_t vectors[2];
    int64_t taken = oriel_cursor_take(&operation->cursors[from], 2, left, vectors);
    bool has_started = runtime->copy(&vectors[1], &vectors[0]);
    bool is_done = runtime->wait() && has_started;
    oriel_gpu_leave();
    return is_done ? taken : -1;
}

static bool update_side(operation_t *operation, int side, int64_t bytes, oriel_gpu_update_t update)
{
    return (operation->used >> side & 1) == 0 ||
           oriel_gpu_update_next(side == TARGET ? operation->memory : (oriel_memory_t){0, NULL},
                                 &operation->cursors[side], bytes, operation->on_gpu >> side & 1,
                                 update);
}

static bool take_step(operation_t *operation, int64_t bytes)
{
    if (operation->buffers == NULL)
        operation->buffers = oriel_must(malloc(2 * (size_t)operation->step));
    char *sent = operation->buffers, *fetched = sent + operation->step;
    oriel_gpu_update_t update = operation->update;
    update.origin = (operation->used & ORIEL_GPU_ORIGIN) != 0 ? sent : NULL;
    update.result = (operation->used & ORIEL_GPU_RESULT) != 0 ? fetched : NULL;
    return update_side(operation, ORIGIN, bytes,
                       (oriel_gpu_update_t){ORIEL_TYPE_UINT8, ORIEL_OP_NO_OP, .result = sent}) &&
           update_side(operation, TARGET, bytes, update) &&
           update_side(operation, RESULT, bytes,
                       (oriel_gpu_update_t){update.type, ORIEL_OP_REPLACE, .origin = fetched});
}

static void open_sides(operation_t *operation, int64_t offset, oriel_action_t action,
                       const oriel_access_t *access)
{
    const oriel_buffer_t *buffers[SIDES] = {&access->origin, &access->target, &access->result};
    operation->used = ORIEL_GPU_TARGET |
                      (oriel_action_sends(action, operation->update.op) ? ORIEL_GPU_ORIGIN : 0) |
                      (oriel_action_fetches(action) ? ORIEL_GPU_RESULT : 0);
    for (int side = 0; side < SIDES; side++)
        if ((operation->used >> side & 1) != 0)
            oriel_cursor_open_pieces(
                &operation->cursors[side], buffers[side],
                side == TARGET ? offset : oriel_address(buffers[side]->address), access->bytes);
}

bool oriel_gpu_apply(oriel_memory_t memory, int64_t offset, oriel_action_t action,
                     const oriel_access_t *access, unsigned sides)
{
    bool moves = action <= ORIEL_ACTION_GET, is_good = true;
    oriel_type_t type = moves ? ORIEL_TYPE_UINT8 : access->type;
    int64_t left = access->bytes;
    char compare[sizeof(int64_t)];
    operation_t operation; /* the cursors are too large to clear */
    operation.memory = moves ? (oriel_memory_t){0, NULL} : memory;
    operation.update = (oriel_gpu_update_t){type, oriel_action_op(action, access), .origin = NULL};
    operation.on_gpu = sides;
    operation.buffers = NULL;
    operation.step = oriel_min(left, STEP_BYTES - STEP_BYTES % oriel_type_sizes[type]);
    open_sides(&operation, offset + (moves ? memory.base : 0), action, access);
    if (action == ORIEL_ACTION_SWAP) {
        operation.update.compare = compare;
        is_good = oriel_gpu_read(compare, access->compare, left);
    }
    for (int64_t taken; is_good && left > 0; left -= taken) {
        taken = moves
                    ? copy_directly(&operation, action == ORIEL_ACTION_PUT ? ORIGIN : TARGET, left)
                    : 0;
        if (taken == 0) {
            taken = oriel_min(left, operation.step);
            is_good = take_step(&operation, taken);
        }
        is_good &= taken > 0;
    }
    free(operation.buffers);
    return is_good;
}
