/* Epochs, and what synchronization keeps for a window and for each of its targets.
 *
 * The shim has checked that every call fits its epoch. What is left for the device is to hold the
 * locks, and to keep an operation from a target that has not posted. */
#ifndef ORIEL_UCX_SYNC_EPOCH_H
#define ORIEL_UCX_SYNC_EPOCH_H

#include "progress/wait.h"
#include "win/target.h"

#include <pthread.h>

typedef enum oriel_epoch_type {
    ORIEL_EPOCH_FREE, /* none, or one that holds nothing: a fence's, or one under MPI_MODE_NOCHECK
                       */
    ORIEL_EPOCH_START,
    ORIEL_EPOCH_LOCK_SHARED,
    ORIEL_EPOCH_LOCK_EXCLUSIVE,
    ORIEL_EPOCH_LOCK_ALL
} oriel_epoch_type_t;

/* An access epoch. That of MPI_Win_lock belongs to its target, and any other to the window. */
typedef struct oriel_epoch {
    _Atomic(oriel_epoch_type_t) type;
    _Atomic(oriel_hold_t) hold;      /* on the target's lock */
    oriel_global_hold_t global_hold; /* on the window's */
    _Atomic(pthread_t) thread;       /* that opened an exclusive one */
    oriel_target_t **targets;        /* of MPI_Win_start */
    int target_count;
} oriel_epoch_t;

typedef struct oriel_target_sync {
    oriel_epoch_t epoch;
    bool awaits_grant;       /* under the engine's lock */
    _Atomic(uint32_t) posts; /* that came as messages */
    uint32_t starts;
    _Atomic(uint64_t) counters; /* how many notification counters it has, below their generation */
    bool awaits_counters;       /* under the engine's lock */
} oriel_target_sync_t;

typedef struct oriel_win_sync {
    oriel_epoch_t epoch;
    int target_capacity;
    uint32_t barriers, completions_due;

    /* The rank whose copy of the global lock this one uses. It is set last, on first use. */
    _Atomic(oriel_target_t *) leader;
    oriel_global_shard_t *shard;
    bool switches_alone;
    struct oriel_lock_service *service;
} oriel_win_sync_t;

ORIEL_INLINE oriel_win_sync_t *oriel_win_sync_of(const oriel_dev_win_t *win)
{
    return (oriel_win_sync_t *)oriel_state_of(&win->states, ORIEL_STATE_SYNC);
}

ORIEL_INLINE oriel_target_sync_t *oriel_target_sync_of(oriel_target_t *target)
{
    void *sync = oriel_state_of(&target->states, ORIEL_STATE_SYNC);
    if (ORIEL_UNLIKELY(sync == NULL))
        sync = oriel_state_make(&target->states, ORIEL_STATE_SYNC, sizeof(oriel_target_sync_t));
    return (oriel_target_sync_t *)sync;
}

/* Whether `target` is that rank, and may be accessed without more ado. See oriel/view.h. */
ORIEL_INLINE bool oriel_epoch_is_open(const oriel_dev_win_t *win, const oriel_target_t *target,
                                      int rank)
{
    return oriel_load_field(target->view.ticket) == win->views.pass + (uint32_t)rank;
}

/* Gives a target that may be accessed. Its first access in a start epoch waits for its post. */
oriel_target_t *oriel_epoch_open_slowly(oriel_wait_t *wait, oriel_dev_win_t *win, int rank);

ORIEL_INLINE oriel_target_t *oriel_epoch_target(oriel_wait_t *wait, oriel_dev_win_t *win, int rank)
{
    oriel_target_t *target = oriel_target_guess(win, rank);
    return ORIEL_LIKELY(oriel_epoch_is_open(win, target, rank))
               ? target
               : oriel_epoch_open_slowly(wait, win, rank);
}

/* Whether the post that matches this rank's last MPI_Win_start has come. */
bool oriel_epoch_has_post(oriel_target_t *target);

/* Counts of posts, completions and barriers wrap, and neither side gets far ahead of the other. */
ORIEL_INLINE bool oriel_count_has_reached(uint32_t count, uint32_t due)
{
    return (int32_t)(count - due) >= 0;
}

#endif
