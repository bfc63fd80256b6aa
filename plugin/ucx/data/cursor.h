/* Walks layouts. A cursor yields vectors, which are rows at a fixed stride, so that a regular type
 * costs one step and one record however many elements it has. */
#ifndef ORIEL_UCX_DATA_CURSOR_H
#define ORIEL_UCX_DATA_CURSOR_H

#include <oriel/device.h>

/* `rows` runs of `length` bytes, run i starting at start + i * stride. */
typedef struct oriel_vector {
    int64_t start, length, rows, stride;
} oriel_vector_t;

typedef struct oriel_frame {
    const oriel_block_t *block; /* the next block of a list; NULL while repeating `layout` */
    const oriel_layout_t *layout;
    int64_t base, left, stride;
} oriel_frame_t;

typedef struct oriel_cursor {
    oriel_vector_t vector; /* what is left of the current vector */
    int64_t used;          /* bytes already taken from its first row */
    int depth;
    oriel_frame_t frames[2 * ORIEL_LAYOUT_MAX_DEPTH];
} oriel_cursor_t;

/* Starts a walk of `buffer` as if it lay at `base`. `bytes` is its length if it has no layout. */
void oriel_cursor_open(oriel_cursor_t *cursor, const oriel_buffer_t *buffer, int64_t base,
                       int64_t bytes);

/* Takes the same bytes, at most `limit`, from each of `count` cursors, as vectors of one shape.
 * Returns how many, or 0 once a cursor has run out. */
int64_t oriel_cursor_take(oriel_cursor_t *cursors, int count, int64_t limit,
                          oriel_vector_t *vectors);

/* The bounds [*low, *high) of a vector, or of a buffer at `base`. False if they overflow. */
bool oriel_vector_span(const oriel_vector_t *vector, int64_t *low, int64_t *high);
bool oriel_buffer_span(const oriel_buffer_t *buffer, int64_t base, int64_t bytes, int64_t *low,
                       int64_t *high);

/* For an offset into a vector's span, gives the first from there on that is in one of its rows. */
static inline int64_t oriel_vector_skip_gap(const oriel_vector_t *vector, int64_t offset)
{
    int64_t stride = vector->rows == 1 ? 0 : vector->stride < 0 ? -vector->stride : vector->stride;
    bool is_in_gap = stride > 0 && offset % stride >= vector->length;
    return is_in_gap ? offset + stride - offset % stride : offset;
}

#endif
