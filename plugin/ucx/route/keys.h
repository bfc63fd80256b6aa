/* The rkeys that an origin has of one target's window or regions. A query for one rides in a batch,
 * so it costs no round trip of its own. All under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_KEYS_H
#define ORIEL_UCX_ROUTE_KEYS_H

#include "fabric/ucx.h"
#include "state/peer.h"

typedef struct oriel_key {
    int64_t start, end; /* the offsets that it opens */
    int64_t base;       /* the address of offset 0 */
    ucp_rkey_h handle;  /* NULL if the target could not register them */
    oriel_peer_t *peer;
    oriel_lease_t *lease; /* NULL unless the window is dynamic */
    uint64_t serial;
    bool is_granted;
    int references; /* transfers, held or running, which keep it from being dropped */
    int running;
} oriel_key_t;

/* The key of the window or region that holds `offset`, or NULL if none is known. It lasts until the
 * lock is released, or while it has references. */
oriel_key_t *oriel_key_find(oriel_peer_t *peer, int64_t offset);
/* Asks for that key, if it can and unless enough queries are out already. Never waits. */
void oriel_key_ask(oriel_peer_t *peer, int64_t offset);

/* Brackets a transfer, up to its completion at the target. False if the key has been revoked. */
bool oriel_key_enter(oriel_key_t *key);
void oriel_key_leave(oriel_key_t *key);

/* For a window that is being freed. */
void oriel_keys_forget(oriel_peer_t *peer);

#endif
