#include "cursor.h"

#include <assert.h>
#include <internal/util.h>

const uint8_t oriel_type_sizes[ORIEL_TYPE_COUNT] = {
    [ORIEL_TYPE_INT8] = 1,
    [ORIEL_TYPE_INT16] = 2,
    [ORIEL_TYPE_INT32] = 4,
    [ORIEL_TYPE_INT64] = 8,
    [ORIEL_TYPE_INT128] = 16,
    [ORIEL_TYPE_UINT8] = 1,
    [ORIEL_TYPE_UINT16] = 2,
    [ORIEL_TYPE_UINT32] = 4,
    [ORIEL_TYPE_UINT64] = 8,
    [ORIEL_TYPE_FLOAT] = 4,
    [ORIEL_TYPE_DOUBLE] = 8,
    [ORIEL_TYPE_LONG_DOUBLE] = sizeof(long double),
    [ORIEL_TYPE_FLOAT128] = 16,
    [ORIEL_TYPE_FLOAT_COMPLEX] = 8,
    [ORIEL_TYPE_DOUBLE_COMPLEX] = 16,
    [ORIEL_TYPE_LONG_DOUBLE_COMPLEX] = 2 * sizeof(long double),
    [ORIEL_TYPE_FLOAT128_COMPLEX] = 32,
    [ORIEL_TYPE_SHORT_INT] = 8,
    [ORIEL_TYPE_INT_INT] = 8,
    [ORIEL_TYPE_LONG_INT] = sizeof(long) + sizeof(int),
    [ORIEL_TYPE_FLOAT_INT] = 8,
    [ORIEL_TYPE_DOUBLE_INT] = 12,
    [ORIEL_TYPE_LONG_DOUBLE_INT] = sizeof(long double) + sizeof(int),
    [ORIEL_TYPE_FLOAT_FLOAT] = 8,
    [ORIEL_TYPE_DOUBLE_DOUBLE] = 16,
};

/* The step past a last row is never used, but it may wrap. */
static int64_t step(int64_t start, int64_t rows, int64_t stride)
{
    return (int64_t)((uint64_t)start + (uint64_t)rows * (uint64_t)stride);
}

/* Gives the front the runs of one copy of `layout`, if they are at hand. */
ORIEL_INLINE bool find_runs(oriel_cursor_t *cursor, const oriel_layout_t *layout, int64_t copies)
{
    if (layout->kind == ORIEL_LAYOUT_LIST) {
        if (layout->runs != NULL)
            cursor->front.runs = *layout->runs;
        return layout->runs != NULL;
    }
    enum { SEVERAL_COPIES = 4, SHORT_RUN = 64 };
    const oriel_layout_t *run = layout->child;
    if (copies < SEVERAL_COPIES || layout->count > ORIEL_CURSOR_FEW_RUNS ||
        run->kind != ORIEL_LAYOUT_RUN || run->size > SHORT_RUN)
        return false;
    for (int64_t i = 0; i < layout->count; i++)
        cursor->few_offsets[i] = layout->offset + run->offset + i * layout->stride - layout->low;
    cursor->front.runs.count = layout->count;
    cursor->front.runs.length = run->size;
    cursor->front.runs.offsets = cursor->few_offsets;
    return true;
}

/* Goes down into `copies` copies of `layout`, as far as a piece or a list. */
static void enter(oriel_cursor_t *cursor, const oriel_layout_t *layout, int64_t base,
                  int64_t copies, int64_t stride)
{
    while (layout->kind != ORIEL_LAYOUT_RUN) {
        if (cursor->yields_runs && find_runs(cursor, layout, copies)) {
            cursor->front.vector =
                (oriel_vector_t){base + layout->low, layout->size, copies, stride};
            cursor->front.width = layout->high - layout->low;
            return;
        }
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
        cursor->front.vector = (oriel_vector_t){base, copies * layout->size, 1, 0};
    else
        cursor->front.vector = (oriel_vector_t){base, layout->size, copies, stride};
}

ORIEL_INLINE bool advance(oriel_cursor_t *cursor)
{
    while (cursor->front.vector.rows == 0) {
        if (cursor->depth == 0)
            return false;
        cursor->front.runs.count = 0;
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
            cursor->front.vector = (oriel_vector_t){base + block->offset, block->length, 1, 0};
        else
            enter(cursor, block->child, base + block->offset, block->length, block->child->extent);
    }
    return true;
}

ORIEL_INLINE void begin(oriel_cursor_t *cursor, const oriel_buffer_t *buffer, int64_t base,
                        int64_t bytes, bool yields_runs)
{
    cursor->front.vector = (oriel_vector_t){base, bytes, buffer->layout == NULL, 0};
    cursor->front.runs.count = 0;
    cursor->used = 0;
    cursor->depth = 0;
    cursor->yields_runs = yields_runs;
    if (buffer->layout != NULL)
        enter(cursor, buffer->layout, base, buffer->count, buffer->layout->extent);
}

void oriel_cursor_open(oriel_cursor_t *cursor, const oriel_buffer_t *buffer, int64_t base,
                       int64_t bytes)
{
    begin(cursor, buffer, base, bytes, false);
}

void oriel_cursor_open_pieces(oriel_cursor_t *cursor, const oriel_buffer_t *buffer, int64_t base,
                              int64_t bytes)
{
    begin(cursor, buffer, base, bytes, true);
}

const oriel_piece_t *oriel_cursor_peek(oriel_cursor_t *cursor)
{
    return advance(cursor) ? &cursor->front : NULL;
}

/* Takes whole rows of the current vector, or else runs that lie within its first row. */
static oriel_vector_t split(oriel_cursor_t *cursor, int64_t length, int64_t rows)
{
    oriel_vector_t *vector = &cursor->front.vector;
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
        assert(cursors[i].front.runs.count == 0);
        length = oriel_min(length, cursors[i].front.vector.length - cursors[i].used);
    }
    /* Irregular types have one row a step, and should not pay for a division. */
    int64_t rows = INT64_MAX;
    for (int i = 0; i < count; i++)
        if (cursors[i].front.vector.length == length)
            rows = oriel_min(rows, cursors[i].front.vector.rows);
    for (int i = 0; i < count && rows > 1; i++)
        if (cursors[i].front.vector.length != length)
            rows = oriel_min(rows, (cursors[i].front.vector.length - cursors[i].used) / length);
    if (rows > 1)
        rows = oriel_min(rows, limit / length);
    for (int i = 0; i < count; i++)
        vectors[i] = split(&cursors[i], length, rows);
    return length * rows;
}

/* The run that holds byte `position` of a row's data. */
static int64_t run_at(const oriel_runs_t *runs, int64_t position)
{
    if (runs->length > 0)
        return position / runs->length;
    int64_t first = 0;
    for (int64_t left = runs->count; left > 1; left -= left / 2)
        first += runs->totals[first + left / 2] <= position ? left / 2 : 0;
    return first;
}

/* Takes some whole runs of the first row, or else all or part of one. */
static void take_runs(oriel_cursor_t *cursor, int64_t limit, int64_t most_runs,
                      oriel_piece_t *piece)
{
    const oriel_runs_t *runs = &cursor->front.runs;
    int64_t used = cursor->used, start = cursor->front.vector.start;
    int64_t first = run_at(runs, used), skipped = used - oriel_runs_before(runs, first);
    int64_t end =
        limit < cursor->front.vector.length - used ? run_at(runs, used + limit) : runs->count;
    int64_t count = oriel_min(end - first, most_runs);
    if (skipped > 0 || count <= 1) {
        piece->vector =
            (oriel_vector_t){start + runs->offsets[first] + skipped,
                             oriel_min(limit, oriel_runs_length(runs, first) - skipped), 1, 0};
        piece->runs.count = 0;
    } else {
        *piece = (oriel_piece_t){{start, oriel_runs_before(runs, first + count) - used, 1, 0},
                                 {count, runs->length, runs->offsets + first,
                                  runs->length > 0 ? NULL : runs->totals + first},
                                 cursor->front.width};
    }
}

int64_t oriel_cursor_take_piece(oriel_cursor_t *cursor, int64_t limit, int64_t most_runs,
                                oriel_piece_t *piece)
{
    if (!advance(cursor))
        return 0;
    oriel_vector_t *vector = &cursor->front.vector;
    int64_t rows = 1;
    if (cursor->used == 0 && vector->length <= limit && cursor->front.runs.count <= most_runs) {
        *piece = cursor->front;
        rows = vector->rows * vector->length <= limit ? vector->rows : limit / vector->length;
        piece->vector.rows = rows;
    } else {
        if (cursor->front.runs.count > 0) {
            take_runs(cursor, limit, most_runs, piece);
        } else {
            piece->vector = (oriel_vector_t){vector->start + cursor->used,
                                             oriel_min(limit, vector->length - cursor->used), 1, 0};
            piece->runs.count = 0;
        }
        cursor->used += piece->vector.length;
        if (cursor->used < vector->length)
            return piece->vector.length;
        cursor->used = 0;
    }
    vector->start = step(vector->start, rows, vector->stride);
    vector->rows -= rows;
    return rows * piece->vector.length;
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
