/* The rkey route: ucp_put_nbx and ucp_get_nbx. Hardware checks no bounds of ours, keeps no order
 * with messages and completes a put only locally, so the callers see to all three. */
#ifndef ORIEL_UCX_ROUTE_RKEY_H
#define ORIEL_UCX_ROUTE_RKEY_H

#include "state/peer.h"

/* Starts a put or get at byte `offset`, whose data lies in [low, high). False if the target has no
 * one rkey for that range, and the caller should send messages instead. */
bool oriel_rkey_submit(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                       oriel_access_t *access, int64_t offset, int64_t low, int64_t high);

/* Under the progress lock: starts a transfer that ends when all earlier puts are at the target. */
void oriel_rkey_flush(oriel_peer_t *peer);

#endif
