/* A long kernel copy on two cores. The origin offers half of it to a neighbour that is waiting in
 * MPI, copies the other half, and takes the offer back unless it has been accepted by then. So it
 * never waits for a neighbour that has not started. */
#ifndef ORIEL_UCX_ROUTE_OFFER_H
#define ORIEL_UCX_ROUTE_OFFER_H

#include "base/poller.h"
#include "state/peer.h"

/* Like oriel_copy_across, for a run at `offset` from the peer's `base`. Outside the engine's lock.
 */
bool oriel_offer_copy(oriel_wait_t *wait, oriel_peer_t *peer, bool is_put, char *local,
                      int64_t base, int64_t offset, int64_t bytes);

/* For the target, under the lock. False for an offer that no origin would make. */
bool oriel_offer_serve(oriel_dev_win_t *win, const oriel_header_t *header,
                       const oriel_offer_t *offer);

#endif
