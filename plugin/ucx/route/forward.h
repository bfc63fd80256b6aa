/* Chooses the route for an operation that loads and stores cannot serve, and starts it. */
#ifndef ORIEL_UCX_ROUTE_FORWARD_H
#define ORIEL_UCX_ROUTE_FORWARD_H

#include "base/poller.h"
#include "route/aim.h"

/* Sets `access->route`. Fails only for an operation whose verdict it has waited for. */
oriel_status_t oriel_forward(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                             oriel_access_t *access, oriel_reach_t reach, const oriel_aim_t *aim);

/* The same, and raises a counter that exists at the target once the operation is done there, unless
 * it is refused. The origin has no more to do for that than to let what it has sent leave. */
oriel_status_t oriel_forward_notified(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                                      oriel_access_t *access, oriel_reach_t reach,
                                      const oriel_aim_t *aim, int counter);

#endif
