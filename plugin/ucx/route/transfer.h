/* One put or get by rkey, as the UCX requests that carry it. Hardware checks no bounds of ours,
 * keeps no order with messages and completes a put only locally, so the callers see to all three.
 * All under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_TRANSFER_H
#define ORIEL_UCX_ROUTE_TRANSFER_H

#include "base/poller.h"
#include "fabric/ucx.h"
#include "route/keys.h"

typedef struct oriel_transfer {
    ucs_list_link_t link; /* among the peer's held or running ones */
    oriel_peer_t *peer;
    oriel_key_t *key;
    oriel_action_t action;
    oriel_dev_request_t *request;
    ucp_mem_h registration; /* of the origin's buffer, or NULL */
    uint64_t serial;
    int requests; /* of UCX's, and one until it is sealed */
    int64_t posted;
    bool needs_polls;

    /* Of one that is held. A put's data is copied to `copy`. */
    int issuer;
    int64_t offset, bytes;
    char *buffer;
    char copy[];
} oriel_transfer_t;

/* Each keeps a reference to the key. One that has not started is freed by the second. */
oriel_transfer_t *oriel_transfer_new(oriel_key_t *key, oriel_action_t action, int64_t copy_bytes);
void oriel_transfer_free(oriel_transfer_t *transfer);

/* False if the key has been revoked. Otherwise runs may be added until it is sealed, after which it
 * frees itself as it ends. Adding waits if too much is under way, unless `wait` is NULL. */
bool oriel_transfer_start(oriel_transfer_t *transfer);
void oriel_transfer_add_run(oriel_wait_t *wait, oriel_transfer_t *transfer, int64_t offset,
                            char *buffer, int64_t bytes);
/* Unless `request` is NULL, sets one there if the transfer has not ended. */
void oriel_transfer_seal(oriel_transfer_t *transfer, oriel_dev_request_t **request);

/* Starts a transfer that ends when all earlier puts are at the target, if any may not be. */
void oriel_transfers_flush(oriel_peer_t *peer);
/* Waits if too many are running or unflushed. */
void oriel_transfers_throttle(oriel_wait_t *wait, oriel_peer_t *peer);

#endif
