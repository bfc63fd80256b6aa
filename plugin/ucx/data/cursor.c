#include "data/cursor.h"

#include "base/util.h"

/* The step past a last row is never used, but it may wrap. */
static int64_t step(int64_t start, int64_t rows, int64_t stride)
{
    return (int64_t)((uint64_t)start + (uint64_t)rows * (uint64_t)stride);
}

/* Goes down into `copies` copies of `layout`, as far as a vector or a list. */
static void enter(oriel_cursor_t *cursor, const oriel_layout_t *layout, int64_t base,
                  int64_t copies, int64_t stride)
{
    while (layout->kind != ORIEL_LAYOUT_RUN) {
        if (copies > 1)
            cursor->frames[cursor->depth++] =
                (oriel_frame_t){NULL, layout, base + stride, copies - 1, stride};
        base += layout->offset;
        if (layout->kind == ORIEL_LAYOUT_LIST) {
            cursor->frames[cursor->depth++] =
                (oriel_frame_t){layout->blocks, NULL, base, layout->count, 0};
            return;
        }
        copies = layout->count;
        stride = layout->stride;
        layout = layout->child;
    }
    base += layout->offset;
    if (stride == layout->size)
        cursor->vector = (oriel_vector_t){base, copies * layout->size, 1, 0};
    else
        cursor->vector = (oriel_vector_t){base, layout->size, copies, stride};
}

static bool advance(oriel_cursor_t *cursor)
{
    while (cursor->vector.rows == 0) {
        if (cursor->depth == 0)
            return false;
        oriel_frame_t *top = &cursor->frames[cursor->depth - 1];
        const oriel_block_t *block = top->block;
        int64_t base = top->base;
        cursor->depth -= --top->left == 0;
        if (block == NULL) {
            top->base = step(base, 1, top->stride);
            enter(cursor, top->layout, base, 1, 0);
            continue;
        }
        top->block++;
        if (block->child == NULL)
            cursor->vector = (oriel_vector_t){base + block->offset, block->length, 1, 0};
        else
            enter(cursor, block->child, base + block->offset, block->length, block->child->extent);
    }
    return true;
}

void oriel_cursor_open(oriel_cursor_t *cursor, const oriel_buffer_t *buffer, int64_t base,
                       int64_t bytes)
{
    cursor->vector = (oriel_vector_t){base, bytes, buffer->layout == NULL, 0};
    cursor->used = 0;
    cursor->depth = 0;
    if (buffer->layout != NULL)
        enter(cursor, buffer->layout, base, buffer->count, buffer->layout->extent);
}

/* Takes whole rows of the current vector, or else runs that lie within its first row. */
static oriel_vector_t split(oriel_cursor_t *cursor, int64_t length, int64_t rows)
{
    oriel_vector_t *vector = &cursor->vector;
    oriel_vector_t front = {vector->start + cursor->used, length, rows, vector->stride};
    if (length != vector->length) {
        front.stride = length;
        cursor->used += rows * length;
        if (cursor->used < vector->length)
            return front;
        cursor->used = 0;
        rows = 1;
    }
    vector->start = step(vector->start, rows, vector->stride);
    vector->rows -= rows;
    return front;
}

int64_t oriel_cursor_take(oriel_cursor_t *cursors, int count, int64_t limit,
                          oriel_vector_t *vectors)
{
    int64_t length = limit;
    for (int i = 0; i < count; i++) {
        if (!advance(&cursors[i]))
            return 0;
        length = oriel_min(length, cursors[i].vector.length - cursors[i].used);
    }
    /* Irregular types have one row a step, and should not pay for a division. */
    int64_t rows = INT64_MAX;
    for (int i = 0; i < count; i++)
        if (cursors[i].vector.length == length)
            rows = oriel_min(rows, cursors[i].vector.rows);
    for (int i = 0; i < count && rows > 1; i++)
        if (cursors[i].vector.length != length)
            rows = oriel_min(rows, (cursors[i].vector.length - cursors[i].used) / length);
    if (rows > 1)
        rows = oriel_min(rows, limit / length);
    for (int i = 0; i < count; i++)
        vectors[i] = split(&cursors[i], length, rows);
    return length * rows;
}

bool oriel_vector_span(const oriel_vector_t *vector, int64_t *low, int64_t *high)
{
    int64_t reach;
    return !(__builtin_mul_overflow(vector->rows - 1, vector->stride, &reach) ||
             __builtin_add_overflow(vector->start, oriel_min(reach, 0), low) ||
             __builtin_add_overflow(vector->start, oriel_max(reach, 0), high) ||
             __builtin_add_overflow(*high, vector->length, high));
}

bool oriel_buffer_span(const oriel_buffer_t *buffer, int64_t base, int64_t bytes, int64_t *low,
                       int64_t *high)
{
    const oriel_layout_t *layout = buffer->layout;
    if (layout == NULL) {
        *low = base;
        return !__builtin_add_overflow(base, bytes, high);
    }
    oriel_vector_t hull = {.rows = buffer->count, .stride = layout->extent};
    return !__builtin_add_overflow(base, layout->low, &hull.start) &&
           !__builtin_sub_overflow(layout->high, layout->low, &hull.length) &&
           oriel_vector_span(&hull, low, high);
}
