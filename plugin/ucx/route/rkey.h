/* The rkey route, and the rule for when an operation takes it. Under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_RKEY_H
#define ORIEL_UCX_ROUTE_RKEY_H

#include "base/poller.h"
#include "route/aim.h"
#include "state/peer.h"

/* Whether the peer is reached by rkeys at all. Over TCP, where UCX emulates them, only if forced.
 */
ORIEL_INLINE bool oriel_rkey_applies(oriel_peer_t *peer)
{
    if (oriel_config.force != ORIEL_FORCE_NOTHING)
        return oriel_config.force == ORIEL_FORCE_RKEY;
    return !peer->process->is_neighbour && oriel_process_has_rdma(peer->process);
}

/* Starts or holds a put or get. Otherwise gives false, and the caller writes the operation into the
 * stream without releasing the lock first. Any operation asks for a key that is missing. */
bool oriel_rkey_submit(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action, int issuer,
                       oriel_access_t *access, const oriel_aim_t *aim);

#endif
