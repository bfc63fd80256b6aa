/* Applies operations to memory that this process can address. Every protocol ends here, which is
 * why any mix of operations, types and protocols is atomic per element. */
#ifndef ORIEL_UCX_DATA_APPLY_H
#define ORIEL_UCX_DATA_APPLY_H

#include "base/util.h"
#include "data/cursor.h"
#include "data/kernels.h"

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

/* The accumulate locks of one rank's window. An element takes the lock of the block that holds its
 * first byte. All zeros is unlocked. */
enum { ORIEL_ACC_LOCK_BITS = 4, ORIEL_ACC_LOCK_BLOCK = 16384 };

typedef struct oriel_acc_lock {
    _Alignas(ORIEL_CACHE_LINE) atomic_uint held;
} oriel_acc_lock_t;

typedef struct oriel_acc_locks {
    oriel_acc_lock_t locks[1 << ORIEL_ACC_LOCK_BITS];
} oriel_acc_locks_t;

/* Window memory, as this process sees it: offset x is at address base + x. */
typedef struct oriel_memory {
    int64_t base;
    oriel_acc_locks_t *acc_locks;
} oriel_memory_t;

extern const oriel_kernels_t *oriel_kernels;
extern const uint8_t oriel_type_sizes[ORIEL_TYPE_COUNT];

void oriel_kernels_select(void);

/* Applies a whole operation whose range has been checked. `offset` is its displacement in bytes. */
void oriel_apply(oriel_memory_t memory, int64_t offset, oriel_action_t action,
                 const oriel_access_t *access);

/* Accumulates into one vector of the window. `result` may be NULL; so may `origin`, for NO_OP. */
void oriel_apply_vector(oriel_memory_t memory, oriel_op_t op, oriel_type_t type,
                        const oriel_vector_t *target, const oriel_vector_t *origin,
                        const oriel_vector_t *result);

/* Compares and swaps one integer of `width` bytes. */
void oriel_apply_swap(oriel_memory_t memory, int64_t offset, int64_t width, const void *value,
                      const void *expected, void *result);

void oriel_acc_lock_wait(oriel_acc_lock_t *lock);

/* The multiplier spreads blocks that lie a power of two apart, as the parts of an array do. */
ORIEL_INLINE oriel_acc_lock_t *oriel_acc_lock_of(oriel_acc_locks_t *acc_locks, int64_t offset)
{
    uint32_t block = (uint32_t)((uint64_t)offset / ORIEL_ACC_LOCK_BLOCK);
    return &acc_locks->locks[block * 0x9e3779b9U >> (32 - ORIEL_ACC_LOCK_BITS)];
}

ORIEL_INLINE bool oriel_acc_lock_try(oriel_acc_lock_t *lock)
{
    return atomic_exchange_explicit(&lock->held, 1, memory_order_acquire) == 0;
}

ORIEL_INLINE void oriel_acc_lock_release(oriel_acc_lock_t *lock)
{
    oriel_store_release(&lock->held, 0);
}

ORIEL_INLINE void oriel_copy(void *to, const void *from, int64_t bytes)
{
    if (ORIEL_LIKELY(bytes == 8))
        memmove(to, from, 8);
    else if (bytes == 4)
        memmove(to, from, 4);
    else
        oriel_kernels->copy((char *)to, 0, (const char *)from, 0, bytes, 1);
}

/* Applies an operation on one integer or double without a call, if it is one of the few that
 * counters, flags and queues use and its lock is free. Otherwise does nothing, and says so. */
ORIEL_INLINE bool oriel_apply_word(char *target, oriel_acc_lock_t *lock, oriel_action_t action,
                                   const oriel_access_t *access, size_t width)
{
    union {
        uint64_t u64;
        uint32_t u32;
        double f64;
    } old = {0}, value = {0}, expected = {0};
    oriel_op_t op = oriel_action_op(action, access);
    oriel_type_t type = access->type;
    bool integer = width == 8 ? type == ORIEL_TYPE_INT64 || type == ORIEL_TYPE_UINT64
                              : type == ORIEL_TYPE_INT32 || type == ORIEL_TYPE_UINT32;
    if (ORIEL_UNLIKELY(!(integer || (width == 8 && type == ORIEL_TYPE_DOUBLE)) ||
                       (op != ORIEL_OP_SUM && op < ORIEL_OP_REPLACE) || !oriel_acc_lock_try(lock)))
        return false;
    memcpy(&old, target, width);
    if (action == ORIEL_ACTION_SWAP)
        memcpy(&expected, access->compare, width);
    if (action == ORIEL_ACTION_SWAP ? old.u64 == expected.u64 : op != ORIEL_OP_NO_OP) {
        memcpy(&value, access->origin.address, width);
        if (op == ORIEL_OP_SUM && width == 4)
            value.u32 += old.u32;
        else if (op == ORIEL_OP_SUM && integer)
            value.u64 += old.u64;
        else if (op == ORIEL_OP_SUM)
            value.f64 += old.f64;
        memcpy(target, &value, width);
    }
    oriel_acc_lock_release(lock);
    if (action != ORIEL_ACTION_ACCUMULATE)
        memcpy(access->result.address, &old, width);
    return true;
}

#endif
