#include "api/locking.h"

#include "fabric/doorbell.h"
#include "route/completion.h"

void oriel_lock_defer(oriel_peer_t *peer)
{
    oriel_engine_lock();
    peer->stream.opening =
        ORIEL_FLAG_LOCK | (peer->lock_kind == ORIEL_LOCK_EXCLUSIVE ? ORIEL_FLAG_EXCLUSIVE : 0);
    peer->lock_mark = peer->stream.written + 1;
    oriel_poke(&peer->hold, ORIEL_HOLD_REMOTE);
    oriel_peer_set_pending(peer, true);
    oriel_engine_unlock();
}

void oriel_lock_confirm(const char *call, oriel_peer_t *peer)
{
    oriel_engine_lock();
    if (oriel_peer_owes_lock(peer))
        oriel_complete_quietly(&(oriel_wait_t){.call = call, .subject = peer->win}, peer,
                               ORIEL_GOAL_REMOTE);
    oriel_engine_unlock();
}

void oriel_lock_await(const char *call, oriel_peer_t *peer, const oriel_claim_t *claim)
{
    oriel_wait_t wait = {.call = call, .subject = peer->win};
    while (!oriel_lockword_retry(&peer->control->lock, claim))
        oriel_wait_step(&wait,
                        claim->kind == ORIEL_LOCK_SHARED ? "a shared lock" : "an exclusive lock",
                        peer->rank);
}

void oriel_lock_wake_parked(oriel_peer_t *peer)
{
    if (peer->process != &oriel_self) {
        oriel_doorbell_ring(peer->process);
        return;
    }
    oriel_engine_lock();
    oriel_engine_poll(ORIEL_EFFORT_QUICK);
    oriel_engine_unlock();
}
