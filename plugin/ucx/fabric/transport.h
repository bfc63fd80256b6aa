/* The UCP context and its two workers. Requests leave through the origin worker and arrive at the
 * target's service worker; replies go back the same way. The agent can thus sleep on one worker
 * without being woken by every reply to the other. Workers are used only under the progress lock.
 */
#ifndef ORIEL_UCX_FABRIC_TRANSPORT_H
#define ORIEL_UCX_FABRIC_TRANSPORT_H

#include "base/config.h"

#include <string.h>
#include <ucp/api/ucp.h>

typedef enum oriel_side { ORIEL_ORIGIN, ORIEL_SERVICE, ORIEL_SIDES } oriel_side_t;

/* The longest message between nodes. */
enum { ORIEL_NETWORK_MESSAGE_MAX = 128 << 10 };

/* A packed rkey. A length of 0 means that there is none. */
typedef struct oriel_key {
    uint32_t length;
    char bytes[484];
} oriel_key_t;

typedef struct oriel_transport {
    ucp_context_h context;
    ucp_worker_h workers[ORIEL_SIDES]; /* NULL until the first window */
    int event_fds[ORIEL_SIDES];
    char *resources; /* "transport/device", with spaces between */
    bool has_rdma;
    int endpoints;
} oriel_transport_t;

extern oriel_transport_t oriel_transport;

oriel_status_t oriel_transport_init(void);
/* Makes the workers, which pass each message to `receive` with their side as its argument. */
oriel_status_t oriel_transport_start(ucp_am_recv_callback_t receive);
ucs_status_t oriel_transport_connect(oriel_side_t side, const void *address, ucp_ep_h *endpoint);

/* Registers `size` bytes at `*address`, or allocates them there. Thread-safe. */
ucs_status_t oriel_transport_map(void **address, int64_t size, bool allocate, ucp_mem_h *handle,
                                 oriel_key_t *key);
void oriel_transport_unmap(ucp_mem_h handle);

/* Lists the resources in a report from ucp_context_print_info. The caller frees the list. */
char *oriel_transport_parse_resources(const char *report);
/* Whether such a list names a transport that does RMA in hardware. */
bool oriel_transport_lists_rdma(const char *resources);

/* The shortest put or get that goes by rkey where it is not mapped, or INT64_MAX if none does. */
int64_t oriel_transport_rkey_min(bool is_neighbour);

#endif
