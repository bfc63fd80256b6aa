/* PMIx as a source of addresses, beside whatever use the host makes of it. Its library is loaded
 * only under a PMIx server. */
#ifndef ORIEL_UCX_WIREUP_PMIX_CLIENT_H
#define ORIEL_UCX_WIREUP_PMIX_CLIENT_H

#include "progress/wait.h"

#include <oriel/device.h>

/* Connects to the job's server, once. Returns NULL, or the reason why it cannot. */
const char *oriel_pmix_open(void);
void oriel_pmix_close(void);

/* Reserves PMIx for one wire-up, since two fences over the same ranks would satisfy each other.
 * Gives a hash of this process's namespace, or 0 if PMIx cannot be used now. */
int64_t oriel_pmix_claim(void);
void oriel_pmix_release(void);

/* Collective, among ranks of one namespace that have claimed PMIx. Acts as oriel_allgather, or
 * gives NULL on all ranks. A process publishes only once, so `mine` must be the same in every call,
 * but for the zeros that pad it. */
void *oriel_pmix_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine,
                           size_t bytes);

#endif
