/* The lock of a whole window, which keeps MPI_Win_lock_all and exclusive locks apart.
 *
 * MPI_Win_lock_all takes it as ORIEL_LOCK_SHARED, and needs no other. Every exclusive lock on a
 * target takes it as ORIEL_LOCK_EXCLUSIVE. Any number may hold it, but all as the same kind.
 *
 * Each node has a copy in shared memory, and every copy is in the same mode, which is the kind that
 * it admits. Taking it in that mode is one atomic instruction. A window starts in exclusive mode,
 * so a program that never calls MPI_Win_lock_all never sends a message for it. Whoever wants the
 * other kind asks for a switch, which global_switch.h carries out. No call blocks. */
#ifndef ORIEL_UCX_LOCK_GLOBAL_LOCK_H
#define ORIEL_UCX_LOCK_GLOBAL_LOCK_H

#include "lock/fairness.h"

#include <oriel/device.h>

/* A node's holders are counted in several cache lines, so that its ranks do not contend for one. */
enum { ORIEL_GLOBAL_LOCK_SHARDS = 16 };

typedef struct oriel_global_shard {
    _Alignas(ORIEL_CACHE_LINE) _Atomic(uint64_t) state;
} oriel_global_shard_t;

/* One node's copy. All zeros is open in exclusive mode. */
typedef struct oriel_global_lock {
    oriel_global_shard_t shards[ORIEL_GLOBAL_LOCK_SHARDS];
} oriel_global_lock_t;

/* What a holder gives back; 0 is none. */
typedef uint32_t oriel_global_hold_t;

oriel_global_hold_t oriel_global_lock_try(oriel_global_shard_t *shard, oriel_lock_kind_t kind);
/* One more exclusive hold for a thread that has one, even while the lock is closed. Otherwise a
 * transaction on two targets would wait for a switch that is waiting for it. */
oriel_global_hold_t oriel_global_lock_try_again(oriel_global_shard_t *shard);

/* A waiter is counted, so that the lock does not close on it once it is in its mode. After the
 * first has returned true, the second is repeated until it gives a hold, or the third is called. */
bool oriel_global_lock_enqueue(oriel_global_shard_t *shard, oriel_lock_kind_t kind);
oriel_global_hold_t oriel_global_lock_poll(oriel_global_shard_t *shard, oriel_lock_kind_t kind);
void oriel_global_lock_dequeue(oriel_global_shard_t *shard, oriel_lock_kind_t kind);

/* A full fence. Returns whether a switch may have been waiting for this. */
bool oriel_global_lock_release(oriel_global_shard_t *shard, oriel_global_hold_t hold);

/* The rest is for the switch, one caller at a time. */

oriel_lock_kind_t oriel_global_lock_mode(const oriel_global_lock_t *lock);
/* Keeps newcomers out, and is repeated until it says that there is no holder and can be none. */
bool oriel_global_lock_close(oriel_global_lock_t *lock);
/* Begins a new generation of holders. The mode may change only if closing has succeeded. */
void oriel_global_lock_open(oriel_global_lock_t *lock, oriel_lock_kind_t mode);
/* Whether those who held it when it was last opened have left. */
bool oriel_global_lock_has_drained(const oriel_global_lock_t *lock);

#endif
