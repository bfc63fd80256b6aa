/* Memory that the network card may reach. All under the engine's lock.
 *
 * A window's or region's registration lasts as long as it is exposed. An origin buffer's is cached
 * if the end of its pages is sure to be noticed: by the page watch, or because they belong to a
 * window or region, which has to be freed or detached first. Any other is cached only if the cards
 * page it on demand. */
#ifndef ORIEL_UCX_TRANSPORT_REGISTRATION_H
#define ORIEL_UCX_TRANSPORT_REGISTRATION_H

#include "transport/ucx.h"

/* The cache's bounds. Under a low RLIMIT_MEMLOCK it also leaves half of that to others. */
enum { ORIEL_CACHE_ENTRIES = 256, ORIEL_CACHE_BYTES = 512 << 20 };
/* A buffer of this size is worth registering for a single transfer. */
enum { ORIEL_REGISTER_AT_ONCE = 1 << 20 };

typedef struct oriel_registration oriel_registration_t;

/* Gives the window that exposes all of a range, or NULL. */
typedef const void *oriel_owner_fn(int64_t address, int64_t size);

/* Before a context for RDMA cards is made. Returns whether that must have a cache of its own, which
 * is the only way in which UCX before 1.16 reuses a registration. */
bool oriel_registrations_start(void);

/* Registers a range for other processes, and packs its rkey: `*length` gives the room, and becomes
 * its length or 0. Gives NULL, and the process's one warning, if the range cannot be pinned. */
oriel_registration_t *oriel_register(int64_t address, int64_t size, char *rkey, uint32_t *length);
/* The same for GPU memory, with no warning. It is NULL too unless a card reaches GPU memory through
 * UCX. `rkey` is NULL for an origin's buffer. */
oriel_registration_t *oriel_register_gpu(int64_t address, int64_t size, char *rkey,
                                         uint32_t *length);
/* For an origin's buffer. Gives NULL if that cannot be pinned, or is better copied this time: a
 * short one is registered only when it is used again. */
oriel_registration_t *oriel_register_buffer(int64_t address, int64_t size,
                                            oriel_owner_fn *owner_of);

/* Verbs keeps registered pages from a forked child. This lets one inherit them, unless the parent's
 * next store could then move a page from under the card. Takes NULL too. */
void oriel_registration_allow_fork(const oriel_registration_t *registration);

/* What to give a put or get. It is NULL where UCX insists on finding or making its own. */
ucp_mem_h oriel_registration_handle(const oriel_registration_t *registration);
/* Each registration above comes with one reference. Both take NULL too. */
void oriel_registration_retain(oriel_registration_t *registration);
void oriel_registration_release(oriel_registration_t *registration);

/* Drops what was cached because `owner` exposed it, and whatever has gone stale. NULL drops all. */
void oriel_registrations_drop(const void *owner);

/* The warning, for a caller that UCX told of the failure. */
void oriel_warn_unregistered(int64_t address, int64_t size, ucs_status_t rc);

#endif
