/* The UCP context and its two workers. Requests leave through the origin worker and arrive at the
 * target's service worker; replies go back the same way. The progress thread can thus sleep on one
 * worker without being woken by every reply to the other. All of it is used under the engine's
 * lock. */
#ifndef ORIEL_UCX_TRANSPORT_WORKER_H
#define ORIEL_UCX_TRANSPORT_WORKER_H

#include "transport/ucx_compat.h"

typedef struct oriel_network {
    ucp_context_h context; /* NULL until a window needs the network */
    ucp_worker_h workers[ORIEL_SIDES];
    int event_fds[ORIEL_SIDES];
    char *resources;
    bool has_rdma; /* some transport has, though it need not reach every peer */
    int endpoints;
} oriel_network_t;

extern ORIEL_HIDDEN oriel_network_t oriel_network;

/* Makes the context and the workers for a job of about `ranks` processes, or nothing. The workers
 * pass each message to `receive` with their side as its argument. */
oriel_status_t oriel_network_start(int ranks, ucp_am_recv_callback_t receive);

ucs_status_t oriel_network_connect(oriel_side_t side, const void *address, ucp_ep_h *endpoint);

#endif
