/* The accumulate locks of one rank's window, and the words that are updated without them.
 *
 * An element is guarded by the lock of the block that holds its first byte. The holder of that lock
 * may update it with plain loads and stores, which is what makes long accumulates fast.
 *
 * A lock is a poor way to share a counter, though: it moves two cache lines, and a holder that
 * loses its core stops everybody. So each lock has a short list of *lock-free words*, aligned
 * elements of 4 or 8 bytes for which ranks have often had to wait. Three rules keep every mix
 * atomic.
 *
 *   1. Only the holder of the lock adds to its list, and nothing ever leaves the list.
 *   2. A listed word is read and written only by atomic instructions, even by the holder. Whoever
 *      takes the lock looks at the list afterwards, and works around the words on it.
 *   3. An operation on exactly one listed word needs no lock.
 *
 * So a word changes once from plain access to atomic access, at a moment when nobody else is in a
 * plain access to it. There is no way back, and so nobody ever has to wait for a lock-free update,
 * wherever its rank has stopped. An entry is stored with release and loaded with acquire, which
 * orders the last plain store to a word before the first atomic instruction on it.
 *
 * A listed word costs a long accumulate one atomic instruction. Words beyond the list's length go
 * on taking the lock. All zeros is unlocked, with empty lists. */
#ifndef ORIEL_UCX_DATA_ACC_LOCK_H
#define ORIEL_UCX_DATA_ACC_LOCK_H

#include "base/util.h"

enum {
    ORIEL_ACC_LOCK_BITS = 4,
    ORIEL_ACC_LOCK_BLOCK = 16384,
    ORIEL_ACC_LOCK_WORDS = 7, /* with the 0 that ends them, they fill a cache line */
    ORIEL_ACC_LOCK_VOTES = 8  /* the lead over all other words that gets a word listed */
};

typedef struct oriel_acc_lock {
    _Alignas(ORIEL_CACHE_LINE) atomic_uint held;
    /* The holder's. */
    int word_count, votes;
    uint64_t candidate;
    /* Keys, on a line of their own that stays in every reader's cache. */
    _Alignas(ORIEL_CACHE_LINE) _Atomic(uint64_t) words[ORIEL_ACC_LOCK_WORDS + 1];
} oriel_acc_lock_t;

typedef struct oriel_acc_locks {
    oriel_acc_lock_t locks[1 << ORIEL_ACC_LOCK_BITS];
} oriel_acc_locks_t;

/* Window memory, as this process sees it: offset x is at address base + x. */
typedef struct oriel_memory {
    int64_t base;
    oriel_acc_locks_t *acc_locks;
} oriel_memory_t;

/* The bytes [start, end) of a window. */
typedef struct oriel_word {
    int64_t start, end;
} oriel_word_t;

/* Takes a lock that was found held. Spins briefly, and then yields. */
void oriel_acc_lock_wait(oriel_acc_lock_t *lock);

/* For the holder, which has had to wait in order to update this aligned word. Lists the word if
 * most waits are for it, the list has room, and no word on it overlaps this one. */
void oriel_acc_lock_vote(oriel_acc_lock_t *lock, int64_t offset, int64_t width);

/* For the holder: the first listed word that ends after `offset`, or else one at INT64_MAX. */
oriel_word_t oriel_acc_lock_next_word(oriel_acc_lock_t *lock, int64_t offset);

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

/* Takes the lock of the block that holds `offset`. See oriel_acc_lock_has_words. */
ORIEL_INLINE oriel_acc_lock_t *oriel_acc_lock_take(oriel_acc_locks_t *acc_locks, int64_t offset)
{
    oriel_acc_lock_t *lock = oriel_acc_lock_of(acc_locks, offset);
    if (ORIEL_UNLIKELY(!oriel_acc_lock_try(lock)))
        oriel_acc_lock_wait(lock);
    return lock;
}

ORIEL_INLINE void oriel_acc_lock_release(oriel_acc_lock_t *lock)
{
    oriel_store_release(&lock->held, 0);
}

/* Every holder must ask this before it touches the window. If so, it may not run a kernel there,
 * and calls oriel_accumulate_around_words instead. */
ORIEL_INLINE bool oriel_acc_lock_has_words(const oriel_acc_lock_t *lock)
{
    return ORIEL_UNLIKELY(lock->word_count != 0);
}

/* A word's entry in a list. It is never 0. */
ORIEL_INLINE uint64_t oriel_acc_lock_key(int64_t offset, int64_t width)
{
    return (uint64_t)offset * 4 + (uint64_t)width / 4;
}

/* Whether exactly this word is listed. Needs no lock, but only the holder can rely on a no. */
ORIEL_INLINE bool oriel_acc_lock_lists(oriel_acc_lock_t *lock, int64_t offset, int64_t width)
{
    uint64_t key;
    for (int i = 0; (key = oriel_load_acquire(&lock->words[i])) != 0; i++)
        if (key == oriel_acc_lock_key(offset, width))
            return true;
    return false;
}

#endif
