/* Waiting for the global lock, and for it together with a target's. */
#ifndef ORIEL_UCX_LOCK_ACQUIRE_H
#define ORIEL_UCX_LOCK_ACQUIRE_H

#include "lock/global_lock.h"

/* One thread that wants a lock. Its functions hide where the locks lie, and how it waits. */
typedef struct oriel_locker {
    oriel_global_shard_t *shard;
    /* One turn of a wait for the global lock, which asks for a switch to `kind`. */
    void (*await_mode)(struct oriel_locker *locker, oriel_lock_kind_t kind);
    void (*release_global)(struct oriel_locker *locker, oriel_global_hold_t hold);
    /* The rest are needed only for an exclusive lock. */
    bool (*holds_another)(struct oriel_locker *locker);
    void (*request_target)(struct oriel_locker *locker);
    bool (*await_target)(struct oriel_locker *locker); /* one turn; true once it is held */
    void (*release_target)(struct oriel_locker *locker);
} oriel_locker_t;

/* For MPI_Win_lock_all. */
oriel_global_hold_t oriel_acquire_all(oriel_locker_t *locker);

/* Returns with the target's lock and the global one. `hold` is the latter, if it is held. */
oriel_global_hold_t oriel_acquire_exclusive(oriel_locker_t *locker, oriel_global_hold_t hold);

#endif
