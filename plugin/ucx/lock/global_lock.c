#include "lock/global_lock.h"

/* A shard's state: three flags, a count of holders for each of two generations, and a count of
 * waiters for each kind. */
#define SHARED_MODE UINT64_C(1)
#define CLOSED UINT64_C(2)
#define ODD UINT64_C(4) /* the generation that new holders join */
#define HOLDER(is_odd) (UINT64_C(1) << ((is_odd) ? 23 : 3))
#define HOLDERS(is_odd) (HOLDER(is_odd) * 0xfffff)
#define ANY_HOLDERS (HOLDERS(false) | HOLDERS(true))
#define WAITER(kind) (UINT64_C(1) << ((kind) == ORIEL_LOCK_SHARED ? 53 : 43))
#define WAITERS(kind) (WAITER(kind) * 0x3ff)

static oriel_lock_kind_t mode_of(uint64_t state)
{
    return (state & SHARED_MODE) != 0 ? ORIEL_LOCK_SHARED : ORIEL_LOCK_EXCLUSIVE;
}

/* `waiting` is what the caller has added to a count of waiters. */
ORIEL_INLINE oriel_global_hold_t enter(oriel_global_shard_t *shard, oriel_lock_kind_t kind,
                                       uint64_t waiting, bool is_nested)
{
    uint64_t state = oriel_load_relaxed(&shard->state);
    while (mode_of(state) == kind &&
           ((state & CLOSED) == 0 || (is_nested && (state & ANY_HOLDERS) != 0)))
        if (atomic_compare_exchange_weak(&shard->state, &state,
                                         state - waiting + HOLDER(state & ODD)))
            return (oriel_global_hold_t)HOLDER(state & ODD);
    return 0;
}

oriel_global_hold_t oriel_global_lock_try(oriel_global_shard_t *shard, oriel_lock_kind_t kind)
{
    return enter(shard, kind, 0, false);
}

oriel_global_hold_t oriel_global_lock_try_again(oriel_global_shard_t *shard)
{
    return enter(shard, ORIEL_LOCK_EXCLUSIVE, 0, true);
}

bool oriel_global_lock_enqueue(oriel_global_shard_t *shard, oriel_lock_kind_t kind)
{
    uint64_t state = oriel_load_relaxed(&shard->state);
    while ((state & WAITERS(kind)) != WAITERS(kind))
        if (atomic_compare_exchange_weak(&shard->state, &state, state + WAITER(kind)))
            return true;
    return false;
}

oriel_global_hold_t oriel_global_lock_poll(oriel_global_shard_t *shard, oriel_lock_kind_t kind)
{
    return enter(shard, kind, WAITER(kind), false);
}

void oriel_global_lock_dequeue(oriel_global_shard_t *shard, oriel_lock_kind_t kind)
{
    atomic_fetch_sub(&shard->state, WAITER(kind));
}

bool oriel_global_lock_release(oriel_global_shard_t *shard, oriel_global_hold_t hold)
{
    uint64_t state = atomic_fetch_sub(&shard->state, hold);
    oriel_fence_after_atomic();
    return (state & CLOSED) != 0 || hold != HOLDER(state & ODD);
}

oriel_lock_kind_t oriel_global_lock_mode(const oriel_global_lock_t *lock)
{
    return mode_of(oriel_load_acquire(&lock->shards[0].state));
}

bool oriel_global_lock_close(oriel_global_lock_t *lock)
{
    bool is_empty = true;
    for (int i = 0; i < ORIEL_GLOBAL_LOCK_SHARDS; i++) {
        _Atomic(uint64_t) *word = &lock->shards[i].state;
        uint64_t state = oriel_load_acquire(word);
        /* Those who have waited for this mode get their turn first. */
        while ((state & (CLOSED | WAITERS(mode_of(state)))) == 0)
            if (atomic_compare_exchange_weak(word, &state, state | CLOSED))
                state |= CLOSED;
        is_empty &= (state & (CLOSED | ANY_HOLDERS)) == CLOSED;
    }
    return is_empty;
}

void oriel_global_lock_open(oriel_global_lock_t *lock, oriel_lock_kind_t mode)
{
    uint64_t flag = mode == ORIEL_LOCK_SHARED ? SHARED_MODE : 0;
    for (int i = 0; i < ORIEL_GLOBAL_LOCK_SHARDS; i++) {
        _Atomic(uint64_t) *word = &lock->shards[i].state;
        uint64_t state = oriel_load_relaxed(word);
        while (!atomic_compare_exchange_weak(word, &state,
                                             ((state & ~(CLOSED | SHARED_MODE)) ^ ODD) | flag))
            continue;
    }
}

bool oriel_global_lock_has_drained(const oriel_global_lock_t *lock)
{
    for (int i = 0; i < ORIEL_GLOBAL_LOCK_SHARDS; i++) {
        uint64_t state = oriel_load_acquire(&lock->shards[i].state);
        if ((state & HOLDERS(~state & ODD)) != 0)
            return false;
    }
    return true;
}
