#include "data/cursor.h"

#include "base/util.h"

/* The step past a last row is never used, but it may wrap. */
static int64_t step(int64_t start, int64_t rows, int64_t stride)
{
    return (int64_t)((uint64_t)start + (uint64_t)rows * (uint64_t)stride);
}

/* Goes down into `copies` copies of `layout`, as far as a piece or a list. */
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
        cursor->piece = (oriel_piece_t){base, copies * layout->size, 1, 0};
    else
        cursor->piece = (oriel_piece_t){base, layout->size, copies, stride};
}

static bool advance(oriel_cursor_t *cursor)
{
    while (cursor->piece.rows == 0) {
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
            cursor->piece = (oriel_piece_t){base + block->offset, block->length, 1, 0};
        else
            enter(cursor, block->child, base + block->offset, block->length, block->child->extent);
    }
    return true;
}

void oriel_cursor_open(oriel_cursor_t *cursor, const oriel_buffer_t *buffer, int64_t base,
                       int64_t bytes)
{
    cursor->piece = (oriel_piece_t){base, bytes, buffer->layout == NULL, 0};
    cursor->used = 0;
    cursor->depth = 0;
    if (buffer->layout != NULL)
        enter(cursor, buffer->layout, base, buffer->count, buffer->layout->extent);
}

/* Takes whole rows of the current piece, or else runs that lie within its first row. */
static oriel_piece_t split(oriel_cursor_t *cursor, int64_t length, int64_t rows)
{
    oriel_piece_t *piece = &cursor->piece;
    oriel_piece_t front = {piece->start + cursor->used, length, rows, piece->stride};
    if (length != piece->length) {
        front.stride = length;
        cursor->used += rows * length;
        if (cursor->used < piece->length)
            return front;
        cursor->used = 0;
        rows = 1;
    }
    piece->start = step(piece->start, rows, piece->stride);
    piece->rows -= rows;
    return front;
}

int64_t oriel_cursor_take(oriel_cursor_t *cursors, int count, int64_t limit, oriel_piece_t *pieces)
{
    int64_t length = limit;
    for (int i = 0; i < count; i++) {
        if (!advance(&cursors[i]))
            return 0;
        length = oriel_min(length, cursors[i].piece.length - cursors[i].used);
    }
    /* Irregular types have one row a step, and should not pay for a division. */
    int64_t rows = INT64_MAX;
    for (int i = 0; i < count; i++)
        if (cursors[i].piece.length == length)
            rows = oriel_min(rows, cursors[i].piece.rows);
    for (int i = 0; i < count && rows > 1; i++)
        if (cursors[i].piece.length != length)
            rows = oriel_min(rows, (cursors[i].piece.length - cursors[i].used) / length);
    if (rows > 1)
        rows = oriel_min(rows, limit / length);
    for (int i = 0; i < count; i++)
        pieces[i] = split(&cursors[i], length, rows);
    return length * rows;
}

bool oriel_piece_span(const oriel_piece_t *piece, int64_t *low, int64_t *high)
{
    int64_t reach;
    return !(__builtin_mul_overflow(piece->rows - 1, piece->stride, &reach) ||
             __builtin_add_overflow(piece->start, oriel_min(reach, 0), low) ||
             __builtin_add_overflow(piece->start, oriel_max(reach, 0), high) ||
             __builtin_add_overflow(*high, piece->length, high));
}

bool oriel_buffer_span(const oriel_buffer_t *buffer, int64_t base, int64_t bytes, int64_t *low,
                       int64_t *high)
{
    const oriel_layout_t *layout = buffer->layout;
    if (layout == NULL) {
        *low = base;
        return !__builtin_add_overflow(base, bytes, high);
    }
    oriel_piece_t hull = {.rows = buffer->count, .stride = layout->extent};
    return !__builtin_add_overflow(base, layout->low, &hull.start) &&
           !__builtin_sub_overflow(layout->high, layout->low, &hull.length) &&
           oriel_piece_span(&hull, low, high);
}
