/* Wire-up of a full group: all meet, and map their neighbours' mailboxes. Only if some pair is
 * left without a link do they start UCX, and exchange addresses by PMIx or through the host. */
#ifndef ORIEL_UCX_WIREUP_BOOTSTRAP_H
#define ORIEL_UCX_WIREUP_BOOTSTRAP_H

#include "base/poller.h"
#include "fabric/message.h"

/* Fails if ORIEL_BOOTSTRAP asks for what this job does not have. */
oriel_status_t oriel_bootstrap_check(void);

/* Collective; succeeds or fails on all ranks. `receive` takes what arrives through UCX. */
oriel_status_t oriel_bootstrap(oriel_wait_t *wait, const oriel_comm_t *comm,
                               oriel_receive_fn *receive);

#endif
