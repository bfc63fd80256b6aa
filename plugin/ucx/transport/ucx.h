/* UCX's routines, from the copy that the host has loaded or else from one loaded here. A job on one
 * node never needs them. */
#ifndef ORIEL_UCX_TRANSPORT_UCX_H
#define ORIEL_UCX_TRANSPORT_UCX_H

#include "base/config.h"

#include <ucp/api/ucp.h>

#define ORIEL_UCP_ROUTINES(X)                                                                      \
    X(am_send_nbx)                                                                                 \
    X(cleanup)                                                                                     \
    X(config_modify)                                                                               \
    X(config_read)                                                                                 \
    X(config_release)                                                                              \
    X(context_print_info)                                                                          \
    X(ep_close_nbx)                                                                                \
    X(ep_create)                                                                                   \
    X(ep_flush_nbx)                                                                                \
    X(ep_query)                                                                                    \
    X(ep_rkey_unpack)                                                                              \
    X(get_nbx)                                                                                     \
    X(get_version)                                                                                 \
    X(get_version_string)                                                                          \
    X(init_version)                                                                                \
    X(mem_map)                                                                                     \
    X(mem_unmap)                                                                                   \
    X(put_nbx)                                                                                     \
    X(request_free)                                                                                \
    X(rkey_buffer_release)                                                                         \
    X(rkey_destroy)                                                                                \
    X(rkey_pack)                                                                                   \
    X(worker_arm)                                                                                  \
    X(worker_create)                                                                               \
    X(worker_destroy)                                                                              \
    X(worker_get_address)                                                                          \
    X(worker_get_efd)                                                                              \
    X(worker_progress)                                                                             \
    X(worker_release_address)                                                                      \
    X(worker_set_am_recv_handler)

/* `oriel_ucp.put_nbx` is ucp_put_nbx, and so on. */
typedef struct oriel_ucp {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name */
#define ORIEL_UCP_MEMBER(name) __typeof__(ucp_##name) *name;
    ORIEL_UCP_ROUTINES(ORIEL_UCP_MEMBER)
    __typeof__(ucs_status_string) *status_string;
    unsigned release; /* 113 for UCX 1.13 */
} oriel_ucp_t;

extern ORIEL_HIDDEN oriel_ucp_t oriel_ucp;

/* Fills the table, unless it is filled. One thread at a time. */
oriel_status_t oriel_ucp_load(void);

/* Keeps those of UCX's messages on this thread that start with `prefix` out of the program's
 * output, until it is called with NULL. They are logged at the level `info`. */
void oriel_ucp_hush(const char *prefix);

#endif
