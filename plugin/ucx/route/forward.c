#include "route/forward.h"

#include "route/completion.h"
#include "route/hatch.h"
#include "route/held.h"
#include "route/issuer.h"
#include "route/offer.h"
#include "route/raise.h"
#include "route/rkey.h"
#include "route/stream.h"
#include "route/transfer.h"

static bool copy_by_kernel(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                           const oriel_access_t *access, const oriel_aim_t *aim)
{
    const oriel_buffer_t *local = action == ORIEL_ACTION_PUT ? &access->origin : &access->result;
    if (action > ORIEL_ACTION_GET || access->bytes < oriel_config.copy_min ||
        !oriel_access_is_flat(action, access) ||
        !oriel_offer_copy(wait, peer, action == ORIEL_ACTION_PUT, local->address, aim->base,
                          aim->offset, access->bytes))
        return false;
    atomic_fetch_add_explicit(&peer->win->counters.copy_bytes, access->bytes, memory_order_relaxed);
    return true;
}

ORIEL_INLINE oriel_route_t message_route(oriel_reach_t reach)
{
    return reach == ORIEL_REACH_PRIVATE ? ORIEL_ROUTE_PRIVATE_MESSAGE : ORIEL_ROUTE_MESSAGE;
}

/* Under the engine's lock. Returns whether the target accepted the operation. */
static ORIEL_OUT_OF_LINE bool send_and_await_verdict(oriel_wait_t *wait, oriel_peer_t *peer,
                                                     oriel_action_t action, oriel_access_t access,
                                                     int64_t offset, int counter)
{
    int issuer = oriel_thread_number() + ORIEL_ISSUER_WAITING;
    uint64_t bit = UINT64_C(1) << issuer, *refused = &peer->stream.refusal.issuers;
    access.request = NULL;
    oriel_stream_submit(wait, peer, action, issuer, offset, &access, counter);
    oriel_complete_quietly(wait, peer, ORIEL_GOAL_REMOTE);
    bool is_accepted = (*refused & bit) == 0;
    *refused &= ~bit;
    peer->stream.unflushed &= ~bit;
    return is_accepted;
}

/* Under the engine's lock. Returns false if it has waited for the verdict, and that was a refusal.
 */
ORIEL_INLINE bool submit(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action, int issuer,
                         oriel_access_t *access, oriel_reach_t reach, int64_t offset, int counter)
{
    access->route = message_route(reach);
    /* A later accumulate on a mapped part would overtake this one. And a request cannot fail. */
    bool needs_verdict =
        reach == ORIEL_REACH_MIXED ||
        (reach == ORIEL_REACH_UNCHECKED && access->request != NULL && oriel_action_fetches(action));
    if (ORIEL_UNLIKELY(needs_verdict))
        return send_and_await_verdict(wait, peer, action, *access, offset, counter);
    oriel_stream_submit(wait, peer, action, issuer, offset, access, counter);
    return true;
}

ORIEL_INLINE bool is_short_update(oriel_action_t action, const oriel_access_t *access)
{
    enum { SHORT = 512 };
    return !oriel_action_fetches(action) && access->bytes <= SHORT &&
           access->bytes < oriel_config.rkey_min && oriel_access_is_flat(action, access);
}

oriel_status_t oriel_forward(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                             oriel_access_t *access, oriel_reach_t reach, const oriel_aim_t *aim)
{
    if (reach == ORIEL_REACH_PRIVATE && copy_by_kernel(wait, peer, action, access, aim)) {
        access->route = ORIEL_ROUTE_COPY;
        return ORIEL_OK;
    }
    oriel_stream_t *stream = &peer->stream;
    int issuer = oriel_issuer_in(peer->win);
    bool is_update = reach != ORIEL_REACH_MIXED && is_short_update(action, access);
    if (is_update && oriel_peek(&stream->hatch.is_open) &&
        oriel_hatch_try(stream, action, issuer, aim->offset, access)) {
        access->route = message_route(reach);
        return ORIEL_OK;
    }
    oriel_engine_lock();
    bool is_accepted = true, has_rkeys = peer->control == NULL && oriel_rkey_applies(peer);
    bool is_burst = stream->batch != NULL;
    if (has_rkeys && oriel_rkey_submit(wait, peer, action, issuer, access, aim))
        access->route = ORIEL_ROUTE_RKEY;
    else
        is_accepted =
            submit(wait, peer, action, issuer, access, reach, aim->offset, ORIEL_NO_COUNTER);
    /* Past the hatch nothing is forced onto rkeys, and nobody asks for a new region's. */
    if (is_update && is_burst && stream->batch != NULL && stream->busy == 0 &&
        !(has_rkeys &&
          (peer->win->flavor == ORIEL_DYNAMIC || oriel_config.force == ORIEL_FORCE_RKEY)))
        oriel_hatch_open(stream);
    oriel_engine_unlock();
    return is_accepted ? ORIEL_OK : oriel_aim_refuse(peer, access, aim);
}

/* Under the engine's lock. A message can overtake a transfer, so this waits until the data has
 * landed. That costs a round trip, which is too much for what one message can carry. */
static bool land_by_rkey(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action, int issuer,
                         const oriel_access_t *access, const oriel_aim_t *aim)
{
    if (peer->control != NULL || !oriel_rkey_applies(peer))
        return false;
    if (oriel_config.force != ORIEL_FORCE_RKEY &&
        access->bytes < oriel_max(oriel_config.rkey_min, peer->stream.limit)) {
        oriel_held_release(peer, false);
        return false;
    }
    oriel_access_t awaited = *access;
    awaited.request = NULL;
    if (!oriel_rkey_submit(wait, peer, action, issuer, &awaited, aim))
        return false;
    oriel_transfers_flush(peer);
    peer->win->counters.round_trips++;
    for (uint64_t started = peer->rdma.started; oriel_peek(&peer->rdma.finished) < started;)
        oriel_wait_step_locked(wait, "transfers by rkey", peer->rank);
    return true;
}

oriel_status_t oriel_forward_notified(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                                      oriel_access_t *access, oriel_reach_t reach,
                                      const oriel_aim_t *aim, int counter)
{
    if (reach == ORIEL_REACH_PRIVATE && copy_by_kernel(wait, peer, action, access, aim)) {
        access->route = ORIEL_ROUTE_COPY;
        oriel_raise_now(wait, peer, counter);
        return ORIEL_OK;
    }
    bool is_accepted = true;
    int issuer = oriel_issuer_in(peer->win);
    oriel_engine_lock();
    if (land_by_rkey(wait, peer, action, issuer, access, aim)) {
        access->route = ORIEL_ROUTE_RKEY;
        oriel_stream_raise(wait, peer, counter);
    } else {
        is_accepted = submit(wait, peer, action, issuer, access, reach, aim->offset, counter);
    }
    oriel_engine_unlock();
    return is_accepted ? ORIEL_OK : oriel_aim_refuse(peer, access, aim);
}
