/* What UCX's transports can do, which only their names tell. */
#ifndef ORIEL_UCX_TRANSPORT_UCX_COMPAT_H
#define ORIEL_UCX_TRANSPORT_UCX_COMPAT_H

#include "transport/side.h"
#include "transport/ucx.h"

/* A context's resources, as "transport/device" with spaces between. No routine of UCX lists them,
 * so the first reads the report that the second parses. The caller frees the list. */
char *oriel_resources_of(ucp_context_h context);
char *oriel_resources_parse(const char *report);

/* Whether such a list names a transport that does RMA in hardware. */
bool oriel_resources_have_rdma(const char *resources);
/* Whether each transport in it that may carry messages is known to wake a sleeper. UCX picks
 * message lanes for that ability only in a context that matches tags. */
bool oriel_resources_all_wake(const char *resources);

/* Whether the endpoint has a lane that does RMA in hardware. Untried before UCX 1.14. */
oriel_verdict_t oriel_endpoint_has_rdma(ucp_ep_h endpoint);

/* Whether a put or get uses the registration that it is given. Before 1.16 UCX makes its own at
 * once, and fails at the call if it cannot. */
bool oriel_ucx_takes_registration(void);

#endif
