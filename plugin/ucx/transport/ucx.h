/* UCX's routines, from the UCX that the process has or else from the one that the device was built
 * with. A job on one node never needs them. */
#ifndef ORIEL_UCX_TRANSPORT_UCX_H
#define ORIEL_UCX_TRANSPORT_UCX_H

#include "base/config.h"
#include "transport/plan.h"
#include "transport/side.h"

#include <ucm/api/ucm.h>
#include <ucp/api/ucp.h>

#define ORIEL_UCP_ROUTINES(X)                                                                      \
    X(am_send_nbx)                                                                                 \
    X(atomic_op_nbx)                                                                               \
    X(cleanup)                                                                                     \
    X(config_modify)                                                                               \
    X(config_read)                                                                                 \
    X(config_release)                                                                              \
    X(context_print_info)                                                                          \
    X(dt_create_generic)                                                                           \
    X(ep_close_nbx)                                                                                \
    X(ep_create)                                                                                   \
    X(ep_flush_nbx)                                                                                \
    X(ep_print_info)                                                                               \
    X(ep_query)                                                                                    \
    X(ep_rkey_unpack)                                                                              \
    X(get_nbx)                                                                                     \
    X(get_version)                                                                                 \
    X(get_version_string)                                                                          \
    X(init_version)                                                                                \
    X(mem_advise)                                                                                  \
    X(mem_map)                                                                                     \
    X(mem_print_info)                                                                              \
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
    X(worker_print_info)                                                                           \
    X(worker_progress)                                                                             \
    X(worker_release_address)                                                                      \
    X(worker_set_am_recv_handler)

/* `oriel_ucp.put_nbx` is ucp_put_nbx, and so on. */
typedef struct oriel_ucp {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name */
#define ORIEL_UCP_MEMBER(name) __typeof__(ucp_##name) *name;
    ORIEL_UCP_ROUTINES(ORIEL_UCP_MEMBER)
    __typeof__(ucs_status_string) *status_string;
    __typeof__(ucm_set_event_handler) *set_event_handler;
    __typeof__(ucm_vm_munmap) *vm_munmap;
    unsigned release; /* 113 for UCX 1.13 */
} oriel_ucp_t;

extern ORIEL_HIDDEN oriel_ucp_t oriel_ucp;
/* Under the engine's lock. NULL until a window needs the network. */
extern ORIEL_HIDDEN ucp_context_h oriel_ucp_context;

/* Fills the table, unless it is filled. One thread at a time. */
bool oriel_ucp_load(oriel_reason_t *reason);

/* While a thread is muted, UCX's errors and warnings on it are logged at the level `info`, and stay
 * out of the program's output. The second call gives the first such error, or else names `rc`. */
void oriel_ucp_mute(bool mutes);
const char *oriel_ucp_explain(ucs_status_t rc);
/* The same for every thread, when any may be the one to poll. These calls nest. */
void oriel_ucp_mute_all(bool mutes);

/* Between a call with false and one with true, a UCX that the device has loaded installs no memory
 * hooks, which some of its transports would do for a cache of their own. One thread at a time. */
void oriel_ucp_allow_hooks(bool allows);

/* Both end the job, the second unless `rc` is UCS_OK. `what` is like "a message to". */
__attribute__((noreturn, cold)) void oriel_ucp_fail(ucs_status_t rc, const char *what, int64_t pid);

ORIEL_INLINE void oriel_ucp_check(ucs_status_t rc, const char *what, int64_t pid)
{
    if (ORIEL_UNLIKELY(rc != UCS_OK))
        oriel_ucp_fail(rc, what, pid);
}

#endif
