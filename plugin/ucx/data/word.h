/* Accumulates that meet a lock-free word, or may make one. acc_lock.h has the rules. */
#ifndef ORIEL_UCX_DATA_WORD_H
#define ORIEL_UCX_DATA_WORD_H

#include "common/cursor.h"
#include "data/acc_lock.h"
#include "data/kernels.h"

/* The operations on one element of 4 or 8 bytes that counters, flags and queues use. The context of
 * each is the window's oriel_acc_locks_t. */
extern ORIEL_HIDDEN const oriel_view_updates_t oriel_word_updates;

/* What the holder of `lock` does in place of running the kernels, if the lock has words. `origin`
 * and `result` have the shape of `target`, so only their starts and strides are read. `result` may
 * be NULL; so may `origin`, for NO_OP. */
void oriel_accumulate_around_words(oriel_memory_t memory, oriel_acc_lock_t *lock, oriel_op_t op,
                                   oriel_type_t type, const oriel_vector_t *target,
                                   const oriel_vector_t *origin, const oriel_vector_t *result);

/* Compares and swaps one integer of any width. */
void oriel_word_swap(oriel_memory_t memory, int64_t offset, oriel_type_t type, const void *value,
                     const void *expected, void *result);

/* Accumulates adjacent bytes, if they are one element and oriel_word_updates has the operation.
 * Otherwise does nothing, and says so. */
ORIEL_INLINE bool oriel_word_accumulate(oriel_memory_t memory, int64_t offset, int64_t bytes,
                                        oriel_op_t op, oriel_type_t type, const void *origin,
                                        void *result)
{
    if (bytes != oriel_type_sizes[type] || oriel_word_updates.of[type][op] == NULL)
        return false;
    oriel_word_updates.of[type][op](origin, result, NULL, oriel_pointer(memory.base + offset),
                                    offset, memory.acc_locks);
    return true;
}

#endif
