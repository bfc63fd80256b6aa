#include "race/lock.h"

#include "base/system.h"

static oriel_spinlock_t lock;

void oriel_race_lock(void)
{
    oriel_spin_lock(&lock);
}

void oriel_race_unlock(void)
{
    oriel_spin_unlock(&lock);
}
