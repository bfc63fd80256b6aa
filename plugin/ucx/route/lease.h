/* An origin's leases on the keys of dynamic regions, in one table that targets reach by RDMA. See
 * grant.h. All under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_LEASE_H
#define ORIEL_UCX_ROUTE_LEASE_H

#include "data/wire.h"

#include <stdbool.h>

enum { ORIEL_LEASES_MAX = 4096 };

/* The table's rkey, or NULL if it cannot be registered. Call it before taking a lease. */
const oriel_packed_key_t *oriel_leases_key(void);

/* A lease that is not revoked. If none is free, the holders of others are offered to `evict` in
 * turn, which may give theirs back. NULL if none does. */
oriel_lease_t *oriel_lease_take(void *holder, void (*evict)(void *holder));
void oriel_lease_give_back(oriel_lease_t *lease);

bool oriel_lease_is_revoked(const oriel_lease_t *lease);
/* Marks the lease as in use, unless it is revoked. A detach then waits until it is left. */
bool oriel_lease_enter(oriel_lease_t *lease, uint64_t serial);
void oriel_lease_leave(oriel_lease_t *lease);

#endif
