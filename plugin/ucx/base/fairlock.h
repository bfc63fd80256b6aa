/* A lock for short sections, which no thread waits for through more than a few turns of others.
 *
 * Not a mutex, whose release would stall until a message just stored has reached another core. Nor
 * strictly in order: threads that share a core would then switch at every turn. */
#ifndef ORIEL_UCX_BASE_FAIRLOCK_H
#define ORIEL_UCX_BASE_FAIRLOCK_H

#include "base/util.h"

#include <pthread.h>

enum { ORIEL_OVERTAKES_MAX = 8 };

/* All zeros is unlocked. */
typedef struct oriel_fairlock {
    atomic_bool is_held;
    atomic_uint tickets, admitted; /* the queue */
    unsigned overtakes;            /* turns taken past the queue since its head last had one */
    _Atomic(pthread_t) holder;     /* kept only where assertions are on */
} oriel_fairlock_t;

#ifdef NDEBUG
#define ORIEL_NOTE_HOLDER(lock, thread) ((void)0)
#else
#define ORIEL_NOTE_HOLDER(lock, thread) oriel_store_relaxed(&(lock)->holder, thread)
#endif
#define ORIEL_ASSERT_LOCKED(lock) assert(oriel_load_relaxed(&(lock)->holder) == pthread_self())
#define ORIEL_ASSERT_UNLOCKED(lock) assert(oriel_load_relaxed(&(lock)->holder) != pthread_self())

/* Takes the lock behind every thread that is waiting for it. */
void oriel_fairlock_queue(oriel_fairlock_t *lock);

ORIEL_INLINE bool oriel_fairlock_is_wanted(const oriel_fairlock_t *lock)
{
    return oriel_load_relaxed(&lock->tickets) != oriel_load_relaxed(&lock->admitted);
}

ORIEL_INLINE bool oriel_fairlock_seize(oriel_fairlock_t *lock)
{
    if (atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire))
        return false;
    ORIEL_NOTE_HOLDER(lock, pthread_self());
    return true;
}

ORIEL_INLINE void oriel_fairlock_release(oriel_fairlock_t *lock)
{
    ORIEL_ASSERT_LOCKED(lock);
    ORIEL_NOTE_HOLDER(lock, 0);
    oriel_store_release(&lock->is_held, false);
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
