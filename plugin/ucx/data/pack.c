#include "data/pack.h"

#include "base/util.h"

enum {
    FEW_RUNS = 16,
    MANY_ROWS = 8,
    TILE_ROWS = 128 /* these stay in the cache from one column to the next */
};

/* An array of small structs moves fastest one member at a time, since each is then a vector. If its
 * rows do not overlap, the order makes no difference. */
static bool suits_columns(const oriel_piece_t *piece)
{
    return piece->runs.count <= FEW_RUNS && piece->vector.rows >= MANY_ROWS &&
           (piece->vector.stride >= piece->width || piece->vector.stride <= -piece->width);
}

ORIEL_INLINE void move_columns(const oriel_piece_t *piece, int64_t base, oriel_kernel_fn *kernel,
                               int64_t packed, bool gathers)
{
    const oriel_vector_t *vector = &piece->vector;
    for (int64_t row = 0; row < vector->rows; row += TILE_ROWS) {
        int64_t rows = oriel_min(TILE_ROWS, vector->rows - row);
        char *flat = oriel_pointer(packed + row * vector->length);
        for (int64_t i = 0; i < piece->runs.count; i++) {
            oriel_vector_t column = oriel_piece_column(piece, i);
            char *spread = oriel_pointer(base + column.start + row * vector->stride);
            if (gathers)
                kernel(flat, vector->length, spread, vector->stride, column.length, rows);
            else
                kernel(spread, vector->stride, flat, vector->length, column.length, rows);
            flat += column.length;
        }
    }
}

void oriel_piece_gather(const oriel_piece_t *piece, int64_t base, oriel_type_t type, char *to)
{
    const oriel_vector_t *vector = &piece->vector;
    oriel_kernel_fn *copy = oriel_kernels->reduce[type][ORIEL_OP_REPLACE];
    const char *from = oriel_pointer(base + vector->start);
    if (piece->runs.count == 0)
        copy(to, vector->length, from, vector->stride, vector->length, vector->rows);
    else if (copy != oriel_kernels->copy || suits_columns(piece)) /* `gather` copies padding */
        move_columns(piece, base, copy, oriel_address(to), true);
    else
        for (int64_t row = 0; row < vector->rows; row++)
            oriel_kernels->gather(to + row * vector->length, &piece->runs,
                                  from + row * vector->stride);
}

void oriel_piece_scatter(const oriel_piece_t *piece, int64_t base, oriel_type_t type, oriel_op_t op,
                         const char *from)
{
    const oriel_vector_t *vector = &piece->vector;
    oriel_kernel_fn *reduce = oriel_kernels->reduce[type][op];
    char *to = oriel_pointer(base + vector->start);
    if (piece->runs.count == 0)
        reduce(to, vector->stride, from, vector->length, vector->length, vector->rows);
    else if (suits_columns(piece))
        move_columns(piece, base, reduce, oriel_address(from), false);
    else
        for (int64_t row = 0; row < vector->rows; row++)
            oriel_kernels->scatter[type][op](to + row * vector->stride, &piece->runs,
                                             from + row * vector->length);
}

void oriel_piece_mirror(const oriel_piece_t *piece, int64_t to)
{
    const oriel_vector_t *vector = &piece->vector;
    bool by_columns = suits_columns(piece);
    for (int64_t row = 0; row < vector->rows; row += by_columns ? TILE_ROWS : 1) {
        char *row_to = oriel_pointer(to + row * vector->stride);
        const char *row_from = oriel_pointer(vector->start + row * vector->stride);
        if (!by_columns)
            oriel_kernels->mirror(row_to, &piece->runs, row_from);
        for (int64_t i = 0; by_columns && i < piece->runs.count; i++)
            oriel_kernels->copy(row_to + piece->runs.offsets[i], vector->stride,
                                row_from + piece->runs.offsets[i], vector->stride,
                                oriel_runs_length(&piece->runs, i),
                                oriel_min(TILE_ROWS, vector->rows - row));
    }
}

void oriel_pack(oriel_cursor_t *cursor, int64_t bytes, char *to)
{
    oriel_piece_t piece;
    for (int64_t taken;
         bytes > 0 && (taken = oriel_cursor_take_piece(cursor, bytes, INT64_MAX, &piece)) > 0;
         bytes -= taken, to += taken)
        oriel_piece_gather(&piece, 0, ORIEL_TYPE_UINT8, to);
}

void oriel_unpack(oriel_cursor_t *cursor, int64_t bytes, oriel_type_t type, const char *from)
{
    oriel_piece_t piece;
    for (int64_t taken;
         bytes > 0 && (taken = oriel_cursor_take_piece(cursor, bytes, INT64_MAX, &piece)) > 0;
         bytes -= taken, from += taken)
        oriel_piece_scatter(&piece, 0, type, ORIEL_OP_REPLACE, from);
}
