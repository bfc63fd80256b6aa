/* Moves data between the pieces of a layout and adjacent bytes. Nothing here takes a lock. `type`
 * is that of an accumulate's elements, whose padding is never written, or else ORIEL_TYPE_UINT8. */
#ifndef ORIEL_UCX_DATA_PACK_H
#define ORIEL_UCX_DATA_PACK_H

#include "common/cursor.h"
#include "data/kernels.h"

/* Both are for a piece whose offsets count from the address `base`. */
void oriel_piece_gather(const oriel_piece_t *piece, int64_t base, oriel_type_t type, char *to);
void oriel_piece_scatter(const oriel_piece_t *piece, int64_t base, oriel_type_t type, oriel_op_t op,
                         const char *from);

/* Copies a piece with runs, at its own address, to the same places from the address `to`. */
void oriel_piece_mirror(const oriel_piece_t *piece, int64_t to);

/* Both move the next `bytes` of a cursor that walks addresses. */
void oriel_pack(oriel_cursor_t *cursor, int64_t bytes, char *to);
void oriel_unpack(oriel_cursor_t *cursor, int64_t bytes, oriel_type_t type, const char *from);

#endif
