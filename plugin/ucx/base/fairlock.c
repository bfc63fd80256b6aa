#include "base/fairlock.h"

void oriel_fairlock_queue(oriel_fairlock_t *lock)
{
    ORIEL_ASSERT_UNLOCKED(lock);
    unsigned ticket = atomic_fetch_add(&lock->tickets, 1), attempts = 0;
    while (oriel_load_relaxed(&lock->admitted) != ticket || oriel_load_relaxed(&lock->is_held) ||
           !oriel_fairlock_seize(lock))
        oriel_back_off(&attempts);
    lock->overtakes = 0;
    oriel_store_relaxed(&lock->admitted, ticket + 1);
}
