#include "shape.h"

#include "host/compiler.h"
#include "tabulate.h"

#include <stdlib.h>

typedef struct oriel_chunk {
    struct oriel_chunk *older;
    int64_t data[];
} chunk_t;

static void fail(oriel_builder_t *builder, oriel_shape_error_t error)
{
    if (builder->error == ORIEL_SHAPE_OK)
        builder->error = error;
}

void *oriel_builder_keep(oriel_builder_t *builder, size_t bytes)
{
    if (oriel_builder_uses_heap(builder)) {
        chunk_t *chunk = malloc(sizeof *chunk + bytes);
        if (chunk != NULL) {
            chunk->older = builder->chunks;
            builder->chunks = chunk;
            return chunk->data;
        }
    } else if (bytes <= (size_t)(builder->end - builder->next)) {
        void *memory = builder->next;
        builder->next += (bytes + sizeof(int64_t) - 1) & ~(sizeof(int64_t) - 1);
        return memory;
    }
    fail(builder, ORIEL_SHAPE_NO_ROOM);
    return NULL;
}

void oriel_builder_destroy(oriel_builder_t *builder)
{
    for (chunk_t *chunk; (chunk = builder->chunks) != NULL; free(chunk))
        builder->chunks = chunk->older;
}

static int64_t bounded(oriel_builder_t *builder, int64_t value)
{
    if (ORIEL_LIKELY(value > -ORIEL_SHAPE_LIMIT && value < ORIEL_SHAPE_LIMIT))
        return value;
    fail(builder, ORIEL_SHAPE_TOO_LARGE);
    return 0;
}

int64_t oriel_builder_times(oriel_builder_t *builder, int64_t a, int64_t b)
{
    int64_t product;
    return bounded(builder, __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product);
}

void *oriel_builder_borrow(oriel_builder_t *builder, int64_t count, size_t size)
{
    size_t bytes = (size_t)oriel_builder_times(builder, count, (int64_t)size);
    if (builder->error != ORIEL_SHAPE_OK)
        return NULL;
    if (!oriel_builder_uses_heap(builder))
        return oriel_builder_keep(builder, bytes);
    chunk_t *chunk = malloc(sizeof *chunk + bytes);
    if (chunk != NULL)
        return chunk->data;
    fail(builder, ORIEL_SHAPE_NO_ROOM);
    return NULL;
}

static chunk_t *chunk_of(void *memory)
{
    return (chunk_t *)(void *)((char *)memory - offsetof(chunk_t, data));
}

void oriel_builder_return(const oriel_builder_t *builder, void *memory)
{
    if (oriel_builder_uses_heap(builder) && memory != NULL)
        free(chunk_of(memory));
}

/* Keeps the first `bytes` of borrowed memory, which may move, and returns the rest. */
static void *keep_borrowed(oriel_builder_t *builder, void *memory, size_t bytes)
{
    if (!oriel_builder_uses_heap(builder))
        return memory;
    chunk_t *whole = chunk_of(memory), *chunk = realloc(whole, sizeof *chunk + bytes);
    if (chunk == NULL)
        chunk = whole;
    chunk->older = builder->chunks;
    builder->chunks = chunk;
    return chunk->data;
}

static void clear(oriel_shape_t *shape)
{
    oriel_shape_set_run(shape, 0, shape->node.extent);
}

static void settle(oriel_builder_t *builder, oriel_shape_t *shape)
{
    if (builder->error != ORIEL_SHAPE_OK)
        clear(shape);
}

void oriel_shape_shift(oriel_builder_t *builder, oriel_shape_t *shape, int64_t offset)
{
    oriel_layout_t *node = &shape->node;
    if (node->size == 0 || offset == 0)
        return;
    offset = bounded(builder, offset);
    node->offset = bounded(builder, node->offset + offset);
    node->low = bounded(builder, node->low + offset);
    node->high = bounded(builder, node->high + offset);
    settle(builder, shape);
}

/* Children have offset 0, so that equal ones look equal. Their parents take over the offset. */
static oriel_layout_t as_child(const oriel_layout_t *node)
{
    oriel_layout_t child = *node;
    child.low -= child.offset;
    child.high -= child.offset;
    child.offset = 0;
    return child;
}

static const oriel_layout_t *store_child(oriel_builder_t *builder, const oriel_layout_t *node)
{
    oriel_layout_t *child = oriel_builder_keep(builder, sizeof *child);
    if (child != NULL)
        *child = as_child(node);
    return child;
}

bool oriel_shape_absorbs(const oriel_shape_t *shape, int64_t stride)
{
    const oriel_layout_t *node = &shape->node;
    int64_t span;
    if (node->kind == ORIEL_LAYOUT_RUN)
        return stride == node->size;
    return node->kind == ORIEL_LAYOUT_STRIDE &&
           !__builtin_mul_overflow(node->count, node->stride, &span) && stride == span;
}

/* Gives `to` the size and bounds of `count` copies of `from`, which may be the same node. */
static void measure(oriel_builder_t *builder, const oriel_layout_t *from, int64_t count,
                    int64_t stride, oriel_layout_t *to)
{
    int64_t reach = oriel_builder_times(builder, count - 1, stride);
    to->size = oriel_builder_times(builder, from->size, count);
    to->low = bounded(builder, from->low + (reach < 0 ? reach : 0));
    to->high = bounded(builder, from->high + (reach > 0 ? reach : 0));
}

void oriel_shape_repeat(oriel_builder_t *builder, oriel_shape_t *shape, int64_t count,
                        int64_t stride)
{
    oriel_layout_t *node = &shape->node;
    if (count == 1 || node->size == 0)
        return;
    if (count <= 0) {
        clear(shape);
        return;
    }
    if (!oriel_shape_absorbs(shape, stride)) {
        node->child = store_child(builder, node);
        node->kind = ORIEL_LAYOUT_STRIDE;
        node->count = count;
        node->stride = stride;
        node->blocks = NULL;
        shape->depth++;
    } else if (node->kind == ORIEL_LAYOUT_STRIDE) {
        node->count = oriel_builder_times(builder, node->count, count);
    }
    measure(builder, node, count, stride, node);
    settle(builder, shape);
}

void oriel_shape_distribute(oriel_builder_t *builder, oriel_shape_t *shape, oriel_cycle_t cycle,
                            int64_t stride)
{
    int64_t first = oriel_builder_times(builder, cycle.coord, cycle.block);
    int64_t period = oriel_builder_times(builder, cycle.procs, cycle.block);
    if (period <= 0 || first >= cycle.cells) {
        clear(shape);
        return;
    }
    int64_t left = cycle.cells - first;
    int64_t full_runs = left >= cycle.block ? (left - cycle.block) / period + 1 : 0;
    oriel_shape_t body = *shape, tail = *shape;
    oriel_shape_repeat(builder, &body, full_runs > 0 ? cycle.block : 0, stride);
    if (full_runs > 1)
        oriel_shape_repeat(builder, &body, full_runs, oriel_builder_times(builder, period, stride));
    oriel_shape_repeat(builder, &tail, left - full_runs * period, stride);

    oriel_list_t list;
    oriel_list_begin(builder, &list, 2);
    oriel_list_add(builder, &list, oriel_builder_times(builder, first, stride), 1, &body);
    if (tail.node.size > 0)
        oriel_list_add(builder, &list,
                       oriel_builder_times(builder, first + full_runs * period, stride), 1, &tail);
    oriel_list_end(builder, &list, shape);
}

void oriel_list_begin(oriel_builder_t *builder, oriel_list_t *list, int64_t capacity)
{
    list->whole = (oriel_shape_t){
        .node = {.kind = ORIEL_LAYOUT_LIST, .low = INT64_MAX, .high = INT64_MIN}, .depth = 1};
    list->blocks = oriel_builder_borrow(builder, capacity, sizeof *list->blocks);
    list->last_child = NULL;
}

static bool is_same_child(const oriel_layout_t *stored, const oriel_layout_t *node)
{
    return stored != NULL && stored->kind == node->kind && stored->size == node->size &&
           stored->extent == node->extent && stored->count == node->count &&
           stored->stride == node->stride && stored->child == node->child &&
           stored->blocks == node->blocks;
}

static void append_block(oriel_list_t *list, oriel_block_t block)
{
    int64_t *count = &list->whole.node.count;
    if (*count > 0) {
        oriel_block_t *last = &list->blocks[*count - 1];
        int64_t step = block.child != NULL ? block.child->extent : 1;
        if (last->child == block.child && last->offset + last->length * step == block.offset) {
            last->length += block.length;
            return;
        }
    }
    list->blocks[(*count)++] = block;
}

void oriel_list_add(oriel_builder_t *builder, oriel_list_t *list, int64_t offset, int64_t length,
                    const oriel_shape_t *child)
{
    const oriel_layout_t *node = &child->node;
    if (length <= 0 || node->size == 0)
        return;
    oriel_layout_t part, *whole = &list->whole.node;
    offset = bounded(builder, offset);
    measure(builder, node, length, bounded(builder, node->extent), &part);
    part.low = bounded(builder, part.low + offset);
    part.high = bounded(builder, part.high + offset);
    whole->size = bounded(builder, whole->size + part.size);
    whole->low = part.low < whole->low ? part.low : whole->low;
    whole->high = part.high > whole->high ? part.high : whole->high;

    oriel_block_t block = {bounded(builder, offset + node->offset), part.size, NULL};
    if (node->kind != ORIEL_LAYOUT_RUN || (length > 1 && node->extent != node->size)) {
        if (!is_same_child(list->last_child, node))
            list->last_child = store_child(builder, node);
        block.length = length;
        block.child = list->last_child;
        if (child->depth >= list->whole.depth)
            list->whole.depth = child->depth + 1;
    }
    if (builder->error == ORIEL_SHAPE_OK)
        append_block(list, block);
}

/* The same as oriel_list_add for each block, where the copies of `run` are adjacent. Types are
 * often used only once, so this loop counts as much as the one that moves their data. Returns
 * false, having added nothing, if a number is so large that it needs checks for overflow. */
ORIEL_INLINE bool add_runs(oriel_list_t *list, oriel_indices_t given, const oriel_layout_t *run,
                           bool has_one_length)
{
    const uint64_t element = (uint64_t)run->size, unit = (uint64_t)given.unit;
    const uint64_t shift = (uint64_t)run->offset, bias = UINT64_C(1) << 47;
    const int64_t one_length = has_one_length && given.count > 0 ? given.lengths[0] : 0;
    oriel_block_t *next = list->blocks;
    /* The arithmetic wraps, and counts only if these show that every term was small. */
    uint64_t all_offsets = shift + bias, all_lengths = (uint64_t)given.count, size = 0;
    int64_t low = INT64_MAX, high = INT64_MIN, last_end = 0;
    for (int64_t i = 0; i < given.count; i++) {
        int64_t copies = has_one_length ? one_length : given.lengths[i];
        if (copies <= 0)
            continue;
        all_offsets |= (uint64_t)given.offsets[i] + bias;
        all_lengths |= (uint64_t)copies;
        uint64_t length = (uint64_t)copies * element;
        int64_t offset = (int64_t)((uint64_t)given.offsets[i] * unit + shift);
        if (offset == last_end && next != list->blocks)
            next[-1].length = (int64_t)((uint64_t)next[-1].length + length);
        else
            *next++ = (oriel_block_t){offset, (int64_t)length, NULL};
        last_end = (int64_t)((uint64_t)offset + length);
        low = offset < low ? offset : low;
        high = last_end > high ? last_end : high;
        size += length;
    }
    if (all_offsets >> 48 != 0 || all_lengths >> 24 != 0 || (element | unit) >> 12 != 0)
        return false;
    list->whole.node.count = next - list->blocks;
    list->whole.node.size = (int64_t)size;
    list->whole.node.low = low;
    list->whole.node.high = high;
    return true;
}

static bool is_regular(const oriel_block_t *blocks, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        if (blocks[i].child != blocks[0].child || blocks[i].length != blocks[0].length ||
            blocks[i].offset - blocks[i - 1].offset != blocks[1].offset - blocks[0].offset)
            return false;
    }
    return true;
}

static void end_as_strides(oriel_builder_t *builder, const oriel_list_t *list, oriel_shape_t *shape)
{
    const oriel_block_t *blocks = list->blocks;
    if (blocks[0].child == NULL) {
        oriel_shape_set_run(shape, blocks[0].length, blocks[0].length);
    } else {
        *shape = (oriel_shape_t){*blocks[0].child, list->whole.depth - 1};
        oriel_shape_repeat(builder, shape, blocks[0].length, shape->node.extent);
    }
    if (list->whole.node.count > 1)
        oriel_shape_repeat(builder, shape, list->whole.node.count,
                           blocks[1].offset - blocks[0].offset);
    oriel_shape_shift(builder, shape, blocks[0].offset);
}

/* Takes over the list's blocks. */
static void end_as_list(oriel_builder_t *builder, oriel_list_t *list, oriel_shape_t *shape)
{
    *shape = list->whole;
    oriel_layout_t *node = &shape->node;
    node->blocks = keep_borrowed(builder, list->blocks, (size_t)node->count * sizeof *node->blocks);
    list->blocks = NULL;

    oriel_runs_t measured;
    size_t bytes = oriel_runs_measure(node, &measured);
    oriel_runs_t *runs = bytes > 0 ? oriel_builder_keep(builder, sizeof *runs + bytes) : NULL;
    if (runs != NULL) {
        *runs = measured;
        oriel_runs_fill(node, (int64_t *)(runs + 1), runs);
    }
    node->runs = runs;
}

void oriel_list_end(oriel_builder_t *builder, oriel_list_t *list, oriel_shape_t *shape)
{
    int64_t extent = shape->node.extent;
    if (builder->error != ORIEL_SHAPE_OK || list->whole.node.count == 0)
        clear(shape);
    else if (is_regular(list->blocks, list->whole.node.count))
        end_as_strides(builder, list, shape);
    else
        end_as_list(builder, list, shape);
    shape->node.extent = extent;
    settle(builder, shape);
    oriel_builder_return(builder, list->blocks);
}

void oriel_shape_index(oriel_builder_t *builder, oriel_shape_t *shape,
                       const oriel_indices_t *indices)
{
    const oriel_layout_t *node = &shape->node;
    oriel_list_t list;
    oriel_list_begin(builder, &list, indices->count);
    bool is_dense = node->kind == ORIEL_LAYOUT_RUN && node->size > 0 && node->extent == node->size;
    bool is_done = list.blocks != NULL && is_dense &&
                   (indices->has_one_length ? add_runs(&list, *indices, node, true)
                                            : add_runs(&list, *indices, node, false));
    for (int64_t i = 0; !is_done && i < indices->count && builder->error == ORIEL_SHAPE_OK; i++) {
        int64_t length = indices->lengths[indices->has_one_length ? 0 : i];
        if (length > 0)
            oriel_list_add(builder, &list,
                           oriel_builder_times(builder, indices->offsets[i], indices->unit), length,
                           shape);
    }
    oriel_list_end(builder, &list, shape);
}
