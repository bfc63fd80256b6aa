/* All that depends on UCX's release, and what only the names of its transports tell. */
#ifndef ORIEL_UCX_TRANSPORT_UCX_COMPAT_H
#define ORIEL_UCX_TRANSPORT_UCX_COMPAT_H

#include "transport/ucx.h"

/* A context's resources, each as "transport/device" and a space. No routine of UCX lists them, so
 * the first reads the report that the second parses. The caller frees the list. */
char *oriel_resources_of(ucp_context_h context);
char *oriel_resources_parse(const char *report);

/* Whether such a list names a transport that does RMA in hardware. */
bool oriel_resources_have_rdma(const char *resources);
/* How many of them are of an RDMA card, even if they only send messages. */
size_t oriel_resources_count_cards(const char *resources);
/* Whether each transport in it that may carry messages is known to wake a sleeper. UCX picks
 * message lanes for that ability only in a context that matches tags. */
bool oriel_resources_all_wake(const char *resources);
/* The transports of the list that the device wants, as a value of UCX_TLS for the caller to free:
 * TCP or else the cards', and POSIX shared memory if `with_shm`. */
char *oriel_resources_select(const char *resources, bool uses_tcp, bool with_shm);

/* UCX chooses among rc, dc and ud by the number of endpoints that it is told to expect, and two
 * processes that choose differently cannot connect. Jobs of one class are given one number, so that
 * most jobs can also meet each other. The first gives the class that a group's ranks share or are
 * to start with, or -1 if they have started with several. */
int oriel_ucx_job_class(const oriel_network_plan_t *plan);
size_t oriel_ucx_expected_endpoints(int job_class);

/* What a context needs of RDMA cards. All false without them. */
typedef struct oriel_card_needs {
    bool is_used;
    bool has_short_queues; /* RLIMIT_MEMLOCK has no room for UCX's own */
    bool has_cache;        /* of registrations, in a release that does not take them */
} oriel_card_needs_t;

/* Adjusts the user's configuration to what the device needs of this release. */
void oriel_ucx_configure(ucp_config_t *config, oriel_card_needs_t cards);

/* The longest put or get that UCX copies on a card. It registers the buffer of a longer one, and
 * has no other way if that fails. The device sets this threshold, since no call tells UCX's own,
 * and UCX 1.22, counting a registration for each transfer, would copy even 1 MiB. */
int64_t oriel_ucx_copy_max(void);
/* A datatype for one array of two iovecs, which UCX copies whatever their length. */
ucp_datatype_t oriel_ucx_make_copied_parts(void);
/* False if the user's settings turn UCX's registration cache off. */
bool oriel_ucx_may_cache(void);

/* Whether the endpoint has a lane that does RMA in hardware. Untried before UCX 1.14. */
oriel_support_t oriel_endpoint_has_rdma(ucp_ep_h endpoint);

/* Whether a card does the atomics, which UCX otherwise emulates. Only UCX's reports tell: the last
 * says whether a line that has `marker` names such a transport. */
bool oriel_worker_has_atomics(ucp_worker_h worker);
bool oriel_endpoint_has_atomics(ucp_ep_h endpoint);
bool oriel_report_names_rdma(const char *report, const char *marker);

/* Whether a put or get uses the registration that it is given. Before 1.16 UCX looks in its own
 * cache or registers anew, and fails at the call if it cannot. */
bool oriel_ucx_takes_registration(void);

/* Whether a report of ucp_mem_print_info says that a card among the resources has the memory. */
bool oriel_resources_register(const char *resources, const char *report);
/* Whether puts and gets by rkey should be given CUDA memory. A CUDA context must be current. */
bool oriel_ucx_takes_gpu_memory(ucp_context_h context);

#endif
