/* The target's side of the rkey route. Memory is registered when the first origin asks for its key,
 * and stays so until the window is freed or the region detached.
 *
 * A region's key is only lent. Its origin marks a lease as in use, and then looks whether it is
 * revoked, before each transfer. A detach revokes each lease and then looks whether it is in use,
 * both by RDMA. So either the origin sees the revocation and sends a message, which is checked, or
 * the detach sees the transfer and outlasts it. */
#ifndef ORIEL_UCX_ROUTE_GRANT_H
#define ORIEL_UCX_ROUTE_GRANT_H

#include "base/poller.h"
#include "data/wire.h"
#include "state/exposure.h"

/* All under the engine's lock. */

/* Answers a query for the window or region that holds `offset`, or gives false. */
bool oriel_grant_give(oriel_exposure_t *exposure, oriel_process_t *origin, int64_t offset,
                      const oriel_key_query_t *query, oriel_grant_t *grant);

/* For a region that has just left the table: returns once no transfer can reach it. It needs no
 * call from any origin, and waits for one only while that accesses the region. */
void oriel_grant_revoke(oriel_wait_t *wait, oriel_exposure_t *exposure, int64_t start);

/* Once every origin has finished with the window. */
void oriel_grants_end(oriel_exposure_t *exposure);

#endif
