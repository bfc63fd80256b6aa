/* One rank's lock in one window, which MPI_Win_lock takes. It lies in shared memory: neighbours
 * take it themselves, and its owner takes it for everyone else. No call blocks.
 *
 * Writers get it in order. Readers that have waited go before the next writer, and the first writer
 * in the queue keeps new readers out as fairness.h allows. */
#ifndef ORIEL_UCX_LOCK_TARGET_LOCK_H
#define ORIEL_UCX_LOCK_TARGET_LOCK_H

#include "lock/fairness.h"

#include <oriel/device.h>

/* All zeros is unlocked. */
typedef struct oriel_target_lock {
    _Atomic(uint64_t) state;
    _Atomic(uint32_t) tickets, serving; /* the writers' queue */
} oriel_target_lock_t;

/* What a holder has, and gives back. Readers are counted in two generations, so that a writer can
 * tell when those before a certain moment have left. */
typedef enum oriel_hold {
    ORIEL_HOLD_NONE,
    ORIEL_HOLD_EXCLUSIVE,
    ORIEL_HOLD_SHARED_EVEN,
    ORIEL_HOLD_SHARED_ODD
} oriel_hold_t;

/* A place in the queue. It cannot be given up. */
typedef struct oriel_lock_waiter {
    oriel_lock_kind_t kind;
    uint32_t ticket;
    oriel_fairness_t fairness;
} oriel_lock_waiter_t;

oriel_hold_t oriel_target_lock_try(oriel_target_lock_t *lock, oriel_lock_kind_t kind);

/* After the first, the second must be repeated until it gives a hold. */
oriel_lock_waiter_t oriel_target_lock_enqueue(oriel_target_lock_t *lock, oriel_lock_kind_t kind);
oriel_hold_t oriel_target_lock_poll(oriel_target_lock_t *lock, oriel_lock_waiter_t *waiter);

/* A full fence. */
void oriel_target_lock_release(oriel_target_lock_t *lock, oriel_hold_t hold);

#endif
