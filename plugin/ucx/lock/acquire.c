#include "lock/acquire.h"

static oriel_global_hold_t acquire_global(oriel_locker_t *locker, oriel_lock_kind_t kind,
                                          int64_t deadline)
{
    oriel_global_hold_t hold;
    while (!oriel_global_lock_enqueue(locker->shard, kind))
        locker->await_mode(locker, kind);
    while ((hold = oriel_global_lock_poll(locker->shard, kind)) == 0 && oriel_now() < deadline)
        locker->await_mode(locker, kind);
    if (hold == 0)
        oriel_global_lock_dequeue(locker->shard, kind);
    return hold;
}

oriel_global_hold_t oriel_acquire_all(oriel_locker_t *locker)
{
    return acquire_global(locker, ORIEL_LOCK_SHARED, INT64_MAX);
}

/* A writer that kept one of its two locks while it waited for the other would keep readers out
 * although it holds nothing that the program knows of. So it keeps either only for a while, which
 * grows each time that it has had both in turn but not together. */
oriel_global_hold_t oriel_acquire_exclusive(oriel_locker_t *locker, oriel_global_hold_t hold)
{
    for (int64_t patience = ORIEL_FAIRNESS_LEAST;; patience *= 4) {
        locker->request_target(locker);
        for (int64_t deadline = oriel_now() + patience; !locker->await_target(locker);) {
            if (hold != 0 && oriel_now() > deadline) {
                locker->release_global(locker, hold);
                hold = 0;
            }
        }
        if (hold == 0 && locker->holds_another(locker))
            hold = oriel_global_lock_try_again(locker->shard);
        if (hold == 0)
            hold = acquire_global(locker, ORIEL_LOCK_EXCLUSIVE, oriel_now() + patience);
        if (hold != 0)
            return hold;
        locker->release_target(locker);
        hold = acquire_global(locker, ORIEL_LOCK_EXCLUSIVE, INT64_MAX);
    }
}
