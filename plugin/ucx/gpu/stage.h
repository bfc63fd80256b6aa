/* Moves and combines data of which any part may be GPU memory. Each function finds that out for
 * itself, and is complete on return. One that gives false may have done part of its work, and
 * oriel_gpu_failure says why. */
#ifndef ORIEL_UCX_GPU_STAGE_H
#define ORIEL_UCX_GPU_STAGE_H

#include "data/apply.h"
#include "gpu/gpu.h"

/* What to do to a piece. The data is adjacent bytes of host memory. */
typedef struct oriel_gpu_update {
    oriel_type_t type;
    oriel_op_t op;
    const char *origin;  /* to combine into the piece, or NULL */
    const char *compare; /* if not NULL, that happens only if the piece's one element equals this */
    char *result;        /* takes the piece's old values, or NULL */
} oriel_gpu_update_t;

/* For a piece of at most ORIEL_GPU_PIECE_MAX bytes. If `memory` has accumulate locks, the update is
 * atomic with every other accumulate: only its owner ever accumulates into GPU memory. */
bool oriel_gpu_update(oriel_memory_t memory, const oriel_piece_t *piece, oriel_gpu_update_t update);

/* The same for the next `bytes` of a cursor that yields pieces. Unless it `may_be_on_gpu`, the
 * driver is not asked. */
bool oriel_gpu_update_next(oriel_memory_t memory, oriel_cursor_t *cursor, int64_t bytes,
                           bool may_be_on_gpu, oriel_gpu_update_t update);

/* Like oriel_pack, for as many bytes. */
static inline bool oriel_gpu_pack(oriel_cursor_t *cursor, int64_t bytes, char *to)
{
    return oriel_gpu_update_next(
        (oriel_memory_t){0, NULL}, cursor, bytes, true,
        (oriel_gpu_update_t){ORIEL_TYPE_UINT8, ORIEL_OP_NO_OP, NULL, NULL, to});
}

/* Copies a few adjacent bytes to host memory. */
static inline bool oriel_gpu_read(char *to, const void *from, int64_t bytes)
{
    oriel_piece_t run = {.vector = {oriel_address(from), bytes, 1, 0}};
    return oriel_gpu_update((oriel_memory_t){0, NULL}, &run,
                            (oriel_gpu_update_t){ORIEL_TYPE_UINT8, ORIEL_OP_NO_OP, NULL, NULL, to});
}

#endif
