/* Takes and releases one target's lock: in its control block, or by asking with the next batch. */
#ifndef ORIEL_UCX_API_LOCKING_H
#define ORIEL_UCX_API_LOCKING_H

#include "base/poller.h"
#include "state/peer.h"

/* For the functions below. */
void oriel_lock_defer(oriel_peer_t *peer);
void oriel_lock_await(const char *call, oriel_peer_t *peer, const oriel_claim_t *claim);
void oriel_lock_wake_parked(oriel_peer_t *peer);

/* Waits until a lock that was only asked for is really held. */
void oriel_lock_confirm(const char *call, oriel_peer_t *peer);

/* Returns once the lock is held, or if only messages reach it, at once. */
ORIEL_INLINE void oriel_lock_take(const char *call, oriel_peer_t *peer, oriel_lock_kind_t kind)
{
    oriel_claim_t claim;
    peer->lock_kind = kind;
    if (peer->control == NULL) {
        oriel_lock_defer(peer);
        if (peer->win->flavor == ORIEL_SHARED) /* loads and stores cannot carry the request */
            oriel_lock_confirm(call, peer);
        return;
    }
    if (ORIEL_UNLIKELY(!oriel_lockword_take(&peer->control->lock, kind, &claim)))
        oriel_lock_await(call, peer, &claim);
    oriel_release(&peer->hold, ORIEL_HOLD_DIRECT);
}

/* Whether ORIEL_GOAL_UNLOCK has to be reached before oriel_lock_let_go. */
ORIEL_INLINE bool oriel_lock_needs_messages(const oriel_peer_t *peer)
{
    return oriel_acquire_field(peer->view.is_pending) ||
           oriel_peek(&peer->hold) == ORIEL_HOLD_REMOTE;
}

/* Ends whatever hold is left once the peer's operations are complete. A full fence. */
ORIEL_INLINE void oriel_lock_let_go(oriel_peer_t *peer)
{
    if (oriel_peek(&peer->hold) != ORIEL_HOLD_DIRECT) {
        oriel_fence();
        return;
    }
    oriel_poke(&peer->hold, ORIEL_HOLD_NOTHING);
    if (ORIEL_UNLIKELY(oriel_lockword_release(&peer->control->lock, peer->lock_kind)) &&
        atomic_load(&peer->control->parked) > 0)
        oriel_lock_wake_parked(peer);
}

#endif
