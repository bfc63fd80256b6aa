/* The UCP context and its two workers. Requests leave through the origin worker and arrive at the
 * target's service worker; replies go back the same way. The progress thread can thus sleep on one
 * worker without being woken by every reply to the other.
 *
 * A process starts UCX once, on the network that suits its first group: on RDMA cards alone if all
 * the ranks have one, and otherwise on TCP over one interface. */
#ifndef ORIEL_UCX_TRANSPORT_WORKER_H
#define ORIEL_UCX_TRANSPORT_WORKER_H

#include "transport/ucx_compat.h"

/* Under the engine's lock. */
typedef struct oriel_network {
    char *offered;         /* the resources that the user's settings allow; NULL until probed */
    bool has_card;         /* among those, and UCX can pin its buffers for it */
    oriel_reason_t defect; /* a lasting one, for which every new group is declined */

    ucp_worker_h workers[ORIEL_SIDES];
    int event_fds[ORIEL_SIDES];
    char *resources;             /* those in use */
    int job_class;               /* see ucx_compat.h */
    int64_t copy_max;            /* the longest put or get for which UCX registers no buffer */
    ucp_datatype_t copied_parts; /* on cards, for a message that may be longer; otherwise 0 */
    bool uses_tcp;
    bool has_rdma;    /* some transport has, though it need not reach every peer */
    bool has_atomics; /* likewise */
    int endpoints;
} oriel_network_t;

extern ORIEL_HIDDEN oriel_network_t oriel_network;

/* Makes the context and the workers for a group of `ranks` processes, or nothing. The workers
 * pass each message to `receive` with their side as its argument. */
bool oriel_network_start(int ranks, const oriel_network_plan_t *plan,
                         ucp_am_recv_callback_t receive, oriel_reason_t *reason);

#endif
