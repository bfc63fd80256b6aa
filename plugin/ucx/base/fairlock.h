/* A lock for short sections, which no thread waits for through more than a few turns of others.
 *
 * Not a mutex, whose release would stall until a message just stored has reached another core. Nor
 * strictly in order: threads that share a core would then switch at every turn. */
#ifndef ORIEL_UCX_BASE_FAIRLOCK_H
#define ORIEL_UCX_BASE_FAIRLOCK_H

#include "base/util.h"

enum { ORIEL_OVERTAKES_MAX = 8 };

/* All zeros is unlocked. */
typedef struct oriel_fairlock {
    atomic_bool is_held;
    atomic_uint tickets, admitted; /* the queue */
    unsigned overtakes;            /* turns taken past the queue since its head last had one */
} oriel_fairlock_t;

/* Takes the lock behind every thread that is waiting for it. */
void oriel_fairlock_queue(oriel_fairlock_t *lock);

ORIEL_INLINE bool oriel_fairlock_is_wanted(const oriel_fairlock_t *lock)
{
    return oriel_peek(&lock->tickets) != oriel_peek(&lock->admitted);
}

ORIEL_INLINE bool oriel_fairlock_seize(oriel_fairlock_t *lock)
{
    return !atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
}

ORIEL_INLINE void oriel_fairlock_release(oriel_fairlock_t *lock)
{
    oriel_release(&lock->is_held, false);
}

/* Never passes a waiting thread: a poller would take the lock straight back. */
ORIEL_INLINE bool oriel_fairlock_try(oriel_fairlock_t *lock)
{
    return !oriel_fairlock_is_wanted(lock) && oriel_fairlock_seize(lock);
}

ORIEL_INLINE void oriel_fairlock_take(oriel_fairlock_t *lock)
{
    if (ORIEL_LIKELY(oriel_fairlock_seize(lock))) {
        if (ORIEL_LIKELY(!oriel_fairlock_is_wanted(lock)) ||
            ++lock->overtakes <= ORIEL_OVERTAKES_MAX)
            return;
        oriel_fairlock_release(lock);
    }
    oriel_fairlock_queue(lock);
}

#endif
