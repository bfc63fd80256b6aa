/* Memory that the network card may reach. Nothing is cached: a registration lasts only as long as
 * the window, region or operation that owns its memory, so none can outlive a munmap. */
#ifndef ORIEL_UCX_TRANSPORT_REGISTRATION_H
#define ORIEL_UCX_TRANSPORT_REGISTRATION_H

#include "transport/worker.h"

/* Thread-safe. Gives NULL, and the process's one warning, if the range cannot be pinned. Unless
 * `rkey` is NULL, packs the rkey there: `*length` gives its room, and becomes its length or 0. */
ucp_mem_h oriel_register(int64_t address, int64_t size, char *rkey, uint32_t *length);
/* Takes NULL too. */
void oriel_deregister(ucp_mem_h handle);

/* The warning, for a caller that UCX told of the failure. */
void oriel_warn_unregistered(int64_t address, int64_t size, ucs_status_t rc);

#endif
