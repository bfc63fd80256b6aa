/* Walks layouts. A cursor yields vectors, which are rows at a fixed stride, so that a regular type
 * costs one step and one record however many elements it has. It can also yield pieces, whose rows
 * may have gaps, and then the same holds for an indexed type or an array of structs. */
#ifndef ORIEL_COMMON_CURSOR_H
#define ORIEL_COMMON_CURSOR_H

#include <oriel/device.h>

extern const uint8_t oriel_type_sizes[ORIEL_TYPE_COUNT];

/* `rows` runs of `length` bytes, run i starting at start + i * stride. */
typedef struct oriel_vector {
    int64_t start, length, rows, stride;
} oriel_vector_t;

/* A vector in which each row may be spread over several runs. Its length counts only data. */
typedef struct oriel_piece {
    oriel_vector_t vector;
    oriel_runs_t runs; /* from the start of a row; a count of 0 means that rows have no gaps */
    int64_t width;     /* with runs: they all end within this many bytes of that start */
} oriel_piece_t;

typedef struct oriel_frame {
    const oriel_block_t *block; /* the next block of a list; NULL while repeating `layout` */
    const oriel_layout_t *layout;
    int64_t base, left, stride;
} oriel_frame_t;

/* A stride of up to this many short runs, if it is repeated, is taken as one row of a piece. */
enum { ORIEL_CURSOR_FEW_RUNS = 128 };

typedef struct oriel_cursor {
    oriel_piece_t front; /* what is left of the current piece */
    int64_t used;        /* bytes already taken from its first row */
    int depth;
    bool yields_runs;
    int64_t few_offsets[ORIEL_CURSOR_FEW_RUNS];
    oriel_frame_t frames[2 * ORIEL_LAYOUT_MAX_DEPTH];
} oriel_cursor_t;

/* Starts a walk of `buffer` as if it lay at `base`. `bytes` is its length if it has no layout. */
void oriel_cursor_open(oriel_cursor_t *cursor, const oriel_buffer_t *buffer, int64_t base,
                       int64_t bytes);

/* The same, for a walk that takes pieces. */
void oriel_cursor_open_pieces(oriel_cursor_t *cursor, const oriel_buffer_t *buffer, int64_t base,
                              int64_t bytes);

/* The piece that comes next, less the cursor's `used` bytes, or NULL at the end. */
const oriel_piece_t *oriel_cursor_peek(oriel_cursor_t *cursor);

/* Takes the same bytes, at most `limit`, from each of `count` cursors, as vectors of one shape.
 * Returns how many, or 0 once a cursor has run out. No cursor may have runs next. */
int64_t oriel_cursor_take(oriel_cursor_t *cursors, int count, int64_t limit,
                          oriel_vector_t *vectors);

/* Takes at most `limit` bytes, with at most `most_runs` in a row, and returns how many. The piece's
 * table is valid until the next step. */
int64_t oriel_cursor_take_piece(oriel_cursor_t *cursor, int64_t limit, int64_t most_runs,
                                oriel_piece_t *piece);

/* The bytes that come before run `index`, which may be the count. */
static inline int64_t oriel_runs_before(const oriel_runs_t *runs, int64_t index)
{
    return runs->length > 0 ? index * runs->length : runs->totals[index] - runs->totals[0];
}

static inline int64_t oriel_runs_length(const oriel_runs_t *runs, int64_t index)
{
    return runs->length > 0 ? runs->length : runs->totals[index + 1] - runs->totals[index];
}

/* A vector that holds all of a piece, and the gaps in its rows. */
static inline oriel_vector_t oriel_piece_hull(const oriel_piece_t *piece)
{
    oriel_vector_t hull = piece->vector;
    hull.length = piece->runs.count > 0 ? piece->width : hull.length;
    return hull;
}

/* Run `index` of every row. */
static inline oriel_vector_t oriel_piece_column(const oriel_piece_t *piece, int64_t index)
{
    oriel_vector_t column = piece->vector;
    column.start += piece->runs.offsets[index];
    column.length = oriel_runs_length(&piece->runs, index);
    return column;
}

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
