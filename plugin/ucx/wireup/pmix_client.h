/* The device's own use of PMIx, beside whatever use the host makes of it. Its library is loaded
 * only under a PMIx server. */
#ifndef ORIEL_UCX_WIREUP_PMIX_CLIENT_H
#define ORIEL_UCX_WIREUP_PMIX_CLIENT_H

#include "base/poller.h"

/* Connects to the job's server, once. Returns NULL, or the reason why it cannot. */
const char *oriel_pmix_open(void);
void oriel_pmix_close(void);

/* Reserves PMIx for one wire-up, since two fences over the same ranks would satisfy each other.
 * Gives this process's name: a hash of its namespace, and its rank there. */
bool oriel_pmix_claim(uint64_t *job, uint32_t *rank);
void oriel_pmix_release(void);

/* Collective over `ranks`, which it sorts: publishes `data`, and waits a while for all to. */
bool oriel_pmix_share(oriel_wait_t *wait, const void *data, size_t size, uint32_t *ranks,
                      int count);
/* A copy of what that rank published, for the caller to free, or NULL. */
void *oriel_pmix_fetch(uint32_t rank, size_t *size);

#endif
