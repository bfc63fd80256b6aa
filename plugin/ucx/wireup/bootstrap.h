/* Wire-up: gives each member of a group the cards that it lacks, by PMIx or through the host. */
#ifndef ORIEL_UCX_WIREUP_BOOTSTRAP_H
#define ORIEL_UCX_WIREUP_BOOTSTRAP_H

#include "route/progress.h"

/* Fails if ORIEL_BOOTSTRAP asks for what this job does not have. */
oriel_status_t oriel_bootstrap_check(void);

/* Collective. `uids` holds each rank's process. */
void oriel_bootstrap(oriel_wait_t *wait, const oriel_comm_t *comm, const uint64_t *uids);

#endif
