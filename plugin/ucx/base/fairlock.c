#include "base/fairlock.h"

void oriel_fairlock_queue(oriel_fairlock_t *lock)
{
    unsigned ticket = atomic_fetch_add(&lock->tickets, 1), attempts = 0;
    while (oriel_peek(&lock->admitted) != ticket || oriel_peek(&lock->is_held) ||
           !oriel_fairlock_seize(lock))
        oriel_back_off(&attempts);
    lock->overtakes = 0;
    oriel_poke(&lock->admitted, ticket + 1);
}
