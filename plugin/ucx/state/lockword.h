/* The lock behind MPI_Win_lock. It lives in shared memory; neighbours take it themselves, and its
 * owner takes it for everyone else. No call blocks.
 *
 * Writers go in order, and alternate with batches of readers, so neither kind starves. A reader
 * that is held up only by a writer that is itself waiting goes ahead after a while: programs that
 * take shared locks in different orders, as MPI_Win_lock_all does, would otherwise deadlock. Each
 * such reader is as patient as the writer has been, so the writer still gets its turn. */
#ifndef ORIEL_UCX_STATE_LOCKWORD_H
#define ORIEL_UCX_STATE_LOCKWORD_H

#include "base/util.h"

#include <oriel/device.h>

/* All zeros is unlocked. */
typedef struct oriel_lockword {
    _Atomic(uint64_t) state;
    _Atomic(uint32_t) tickets, serving; /* the writers' queue */
    _Atomic(int64_t) writer_since;      /* when the first of them began to wait for its turn */
} oriel_lockword_t;

/* A place in the queue. It cannot be given up. */
typedef struct oriel_claim {
    oriel_lock_kind_t kind;
    uint64_t turn;    /* a writer's ticket, or the phase in which a reader arrived */
    int64_t deadline; /* of a reader's patience */
} oriel_claim_t;

/* Takes the lock, or else returns false and fills `claim`, to be retried until it succeeds. */
bool oriel_lockword_take(oriel_lockword_t *lock, oriel_lock_kind_t kind, oriel_claim_t *claim);
bool oriel_lockword_retry(oriel_lockword_t *lock, const oriel_claim_t *claim);
/* A full fence. Returns whether anyone was waiting. */
bool oriel_lockword_release(oriel_lockword_t *lock, oriel_lock_kind_t kind);

#endif
