#include "lock/target_lock.h"

/* The state: three flags, and three counts of 20 bits. */
#define WRITER UINT64_C(1)
#define CLOSED UINT64_C(2) /* to new readers */
#define ODD UINT64_C(4)    /* the generation that new readers join */
#define READER(is_odd) (UINT64_C(1) << ((is_odd) ? 23 : 3))
#define WAITING_READER (UINT64_C(1) << 43)
#define ALL(unit) ((unit)*UINT64_C(0xfffff))

/* `waiting` is what this reader has added to the count of those that wait. */
static oriel_hold_t try_shared(oriel_target_lock_t *lock, uint64_t waiting)
{
    uint64_t state = oriel_load_relaxed(&lock->state);
    while ((state & (WRITER | CLOSED)) == 0)
        if (atomic_compare_exchange_weak(&lock->state, &state,
                                         state - waiting + READER(state & ODD)))
            return (state & ODD) != 0 ? ORIEL_HOLD_SHARED_ODD : ORIEL_HOLD_SHARED_EVEN;
    return ORIEL_HOLD_NONE;
}

oriel_hold_t oriel_target_lock_try(oriel_target_lock_t *lock, oriel_lock_kind_t kind)
{
    if (kind == ORIEL_LOCK_SHARED)
        return try_shared(lock, 0);
    uint64_t idle = oriel_load_relaxed(&lock->state) & ODD;
    return oriel_load_relaxed(&lock->tickets) == oriel_load_relaxed(&lock->serving) &&
                   atomic_compare_exchange_strong(&lock->state, &idle, idle | WRITER)
               ? ORIEL_HOLD_EXCLUSIVE
               : ORIEL_HOLD_NONE;
}

oriel_lock_waiter_t oriel_target_lock_enqueue(oriel_target_lock_t *lock, oriel_lock_kind_t kind)
{
    oriel_lock_waiter_t waiter = {.kind = kind};
    if (kind == ORIEL_LOCK_SHARED)
        atomic_fetch_add(&lock->state, WAITING_READER);
    else
        waiter.ticket = atomic_fetch_add(&lock->tickets, 1);
    return waiter;
}

static bool replace(oriel_target_lock_t *lock, uint64_t state, uint64_t next)
{
    return atomic_compare_exchange_strong(&lock->state, &state, next);
}

/* One step of the first writer in the queue. Returns whether it has the lock. */
static bool advance_writer(oriel_target_lock_t *lock, oriel_fairness_t *fairness)
{
    uint64_t state = oriel_load_acquire(&lock->state);
    bool is_closed = (state & CLOSED) != 0;
    if ((state & WRITER) != 0 || (!is_closed && (state & ALL(WAITING_READER)) != 0))
        return false;
    if ((state & (ALL(READER(false)) | ALL(READER(true)))) == 0)
        return replace(lock, state, (state & ~CLOSED) | WRITER);
    if (is_closed) {
        if (oriel_fairness_must_open(fairness) && replace(lock, state, state ^ CLOSED ^ ODD))
            oriel_fairness_opened(fairness);
    } else if ((state & ALL(READER(~state & ODD))) == 0 && oriel_fairness_may_close(fairness) &&
               replace(lock, state, state | CLOSED)) {
        oriel_fairness_closed(fairness);
    }
    return false;
}

oriel_hold_t oriel_target_lock_poll(oriel_target_lock_t *lock, oriel_lock_waiter_t *waiter)
{
    if (waiter->kind == ORIEL_LOCK_SHARED)
        return try_shared(lock, WAITING_READER);
    if (oriel_load_acquire(&lock->serving) != waiter->ticket ||
        !advance_writer(lock, &waiter->fairness))
        return ORIEL_HOLD_NONE;
    oriel_store_release(&lock->serving, waiter->ticket + 1);
    return ORIEL_HOLD_EXCLUSIVE;
}

void oriel_target_lock_release(oriel_target_lock_t *lock, oriel_hold_t hold)
{
    atomic_fetch_sub(&lock->state,
                     hold == ORIEL_HOLD_EXCLUSIVE ? WRITER : READER(hold == ORIEL_HOLD_SHARED_ODD));
    oriel_fence_after_atomic();
}
