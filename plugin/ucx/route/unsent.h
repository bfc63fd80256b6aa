/* The duty of sending what an origin has left behind unflushed: within two ticks whatever the
 * application does, and at once when it starts to poll. All under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_UNSENT_H
#define ORIEL_UCX_ROUTE_UNSENT_H

#include "state/peer.h"

/* `send` starts all that a peer holds back. */
void oriel_unsent_init(void (*send)(oriel_peer_t *peer));

/* After a change to the peer's batch or held transfers. */
void oriel_unsent_update(oriel_peer_t *peer);

#endif
