/* Applies operations to memory that this process can address. Every protocol ends here, which is
 * why any mix of operations, types and protocols is atomic per element. */
#ifndef ORIEL_UCX_DATA_APPLY_H
#define ORIEL_UCX_DATA_APPLY_H

#include "base/util.h"
#include "common/cursor.h"
#include "data/kernels.h"
#include "data/word.h"

#include <string.h>

typedef enum oriel_action {
    ORIEL_ACTION_PUT,
    ORIEL_ACTION_GET,
    ORIEL_ACTION_ACCUMULATE,
    ORIEL_ACTION_FETCH, /* get-accumulate */
    ORIEL_ACTION_SWAP,  /* compare-and-swap */
    ORIEL_ACTION_COUNT
} oriel_action_t;

/* Whether the action reads the origin buffer, and whether it writes the result buffer. */
ORIEL_INLINE bool oriel_action_sends(oriel_action_t action, oriel_op_t op)
{
    return action == ORIEL_ACTION_FETCH ? op != ORIEL_OP_NO_OP : action != ORIEL_ACTION_GET;
}

/* The shim leaves `op` unset where the action has none. */
ORIEL_INLINE oriel_op_t oriel_action_op(oriel_action_t action, const oriel_access_t *access)
{
    bool has_op = action == ORIEL_ACTION_ACCUMULATE || action == ORIEL_ACTION_FETCH;
    return has_op ? access->op : ORIEL_OP_REPLACE;
}

ORIEL_INLINE bool oriel_action_fetches(oriel_action_t action)
{
    return action == ORIEL_ACTION_GET || action == ORIEL_ACTION_FETCH ||
           action == ORIEL_ACTION_SWAP;
}

/* Whether every side that the action uses is adjacent bytes. */
ORIEL_INLINE bool oriel_access_is_contiguous(oriel_action_t action, const oriel_access_t *access)
{
    return access->target.layout == NULL &&
           (!oriel_action_fetches(action) || access->result.layout == NULL) &&
           (!oriel_action_sends(action, oriel_action_op(action, access)) ||
            access->origin.layout == NULL);
}

/* Applies a whole operation whose range has been checked. `offset` is its displacement in bytes. */
void oriel_apply(oriel_memory_t memory, int64_t offset, oriel_action_t action,
                 const oriel_access_t *access);

/* Accumulates into one vector of the window. `result` may be NULL; so may `origin`, for NO_OP. */
void oriel_apply_vector(oriel_memory_t memory, oriel_op_t op, oriel_type_t type,
                        const oriel_vector_t *target, const oriel_vector_t *origin,
                        const oriel_vector_t *result);

/* The same for a piece, with its data in adjacent bytes. Its hull must not overflow. It may hold
 * several locks until it returns, so the piece should be no longer than a batch. */
void oriel_apply_piece(oriel_memory_t memory, oriel_op_t op, oriel_type_t type,
                       const oriel_piece_t *target, const char *origin, char *result);

ORIEL_INLINE void oriel_copy(void *to, const void *from, int64_t bytes)
{
    if (ORIEL_LIKELY(bytes == 8))
        memmove(to, from, 8);
    else if (bytes == 4)
        memmove(to, from, 4);
    else
        oriel_kernels->copy((char *)to, 0, (const char *)from, 0, bytes, 1);
}

/* Applies an accumulate or compare-and-swap of adjacent bytes, if they are one word and
 * oriel_word_updates has the operation. Otherwise does nothing, and says so. */
ORIEL_INLINE bool oriel_apply_word(oriel_memory_t memory, int64_t offset, oriel_action_t action,
                                   const oriel_access_t *access)
{
    bool is_swap = action == ORIEL_ACTION_SWAP;
    oriel_view_update_fn *update =
        oriel_word_updates.of[access->type][is_swap ? (int)ORIEL_VIEW_SWAP : (int)access->op];
    if (access->bytes != oriel_type_sizes[access->type] || update == NULL)
        return false;
    update(access->origin.address, oriel_action_fetches(action) ? access->result.address : NULL,
           is_swap ? access->compare : NULL, oriel_pointer(memory.base + offset), offset,
           memory.acc_locks);
    return true;
}

#endif
