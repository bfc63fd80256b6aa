#include "route/forward.h"

#include "route/completion.h"
#include "route/copy.h"
#include "route/issuer.h"
#include "route/rkey.h"
#include "route/stream.h"

static bool copy_by_kernel(oriel_peer_t *peer, oriel_action_t action, const oriel_access_t *access,
                           const oriel_aim_t *aim)
{
    const oriel_buffer_t *local = action == ORIEL_ACTION_PUT ? &access->origin : &access->result;
    if (action > ORIEL_ACTION_GET || access->bytes < oriel_config.copy_min ||
        !oriel_access_is_flat(action, access) ||
        !oriel_copy_across(peer->process, action == ORIEL_ACTION_PUT, local->address,
                           aim->base + aim->offset, access->bytes))
        return false;
    atomic_fetch_add_explicit(&peer->win->counters.copy_bytes, access->bytes, memory_order_relaxed);
    return true;
}

/* Under the engine's lock. Returns whether the target accepted the operation. */
static ORIEL_OUT_OF_LINE bool send_and_await_verdict(oriel_wait_t *wait, oriel_peer_t *peer,
                                                     oriel_action_t action, oriel_access_t access,
                                                     int64_t offset)
{
    int issuer = oriel_thread_number() + ORIEL_ISSUER_WAITING;
    uint64_t bit = UINT64_C(1) << issuer, *refused = &peer->stream.refusal.issuers;
    access.request = NULL;
    oriel_stream_submit(wait, peer, action, issuer, offset, &access);
    oriel_complete_quietly(wait, peer, ORIEL_GOAL_REMOTE);
    bool is_accepted = (*refused & bit) == 0;
    *refused &= ~bit;
    peer->stream.unflushed &= ~bit;
    return is_accepted;
}

oriel_status_t oriel_forward(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                             oriel_access_t *access, oriel_reach_t reach, const oriel_aim_t *aim)
{
    if (reach == ORIEL_REACH_PRIVATE && copy_by_kernel(peer, action, access, aim)) {
        access->route = ORIEL_ROUTE_COPY;
        return ORIEL_OK;
    }
    access->route =
        reach == ORIEL_REACH_PRIVATE ? ORIEL_ROUTE_PRIVATE_MESSAGE : ORIEL_ROUTE_MESSAGE;
    /* A later accumulate on a mapped part would overtake this one. And a request cannot fail. */
    bool needs_verdict =
        reach == ORIEL_REACH_MIXED ||
        (reach == ORIEL_REACH_UNCHECKED && access->request != NULL && oriel_action_fetches(action));
    bool is_accepted = true;
    int issuer = oriel_issuer_in(peer->win);
    oriel_engine_lock();
    if (peer->control == NULL && oriel_rkey_applies(peer) &&
        oriel_rkey_submit(wait, peer, action, issuer, access, aim))
        access->route = ORIEL_ROUTE_RKEY;
    else if (ORIEL_UNLIKELY(needs_verdict))
        is_accepted = send_and_await_verdict(wait, peer, action, *access, aim->offset);
    else
        oriel_stream_submit(wait, peer, action, issuer, aim->offset, access);
    oriel_engine_unlock();
    return is_accepted ? ORIEL_OK : oriel_aim_refuse(peer, access, aim);
}
