#include "transport/worker.h"

#include "base/descriptors.h"
#include "base/memlock.h"
#include "common/stack.h"
#include "transport/registration.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Descriptors: of the context and the workers, and over TCP two for each endpoint to a peer. */
enum { OWN_DESCRIPTORS = 48, PEER_DESCRIPTORS = 2 * ORIEL_SIDES };

/* What both workers pin for each transport of each card, with some to spare. */
enum { PINNED_BY_FULL_QUEUES = 80 << 20, PINNED_BY_SHORT_QUEUES = 2 << 20 };

oriel_network_t oriel_network = {.copy_max = ORIEL_NETWORK_MESSAGE_MAX};

/* With no `transports`, the context has all that the user's settings allow. */
typedef struct setup {
    int job_class;
    oriel_card_needs_t cards;
    bool uses_rma;
    char *transports;
    char interface[ORIEL_INTERFACE_NAME];
} setup_t;

static ucs_status_t create_context(const setup_t *setup)
{
    ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_EPS | UCP_PARAM_FIELD_REQUEST_SIZE,
        .request_size = ORIEL_UCP_REQUEST_SIZE,
        .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | (setup->uses_rma ? UCP_FEATURE_RMA : 0) |
                    (setup->uses_rma && setup->cards.is_used ? UCP_FEATURE_AMO64 : 0),
        .mt_workers_shared = 1,
        .estimated_num_eps = oriel_ucx_expected_endpoints(setup->job_class),
    };
    ucp_config_t *config;
    ucs_status_t rc = oriel_ucp.config_read(NULL, NULL, &config);
    if (rc != UCS_OK)
        return rc;
    oriel_ucx_configure(config, setup->cards);
    /* Messages take no rendezvous, and UCX spends milliseconds on weighing each protocol. */
    if (!setup->uses_rma)
        oriel_ucp.config_modify(config, "PROTOS", "^*rndv*");
    if (setup->transports != NULL)
        oriel_ucp.config_modify(config, "TLS", setup->transports);
    if (setup->interface[0] != '\0')
        oriel_ucp.config_modify(config, "NET_DEVICES", setup->interface);
    rc = oriel_ucp.init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, config, &oriel_ucp_context);
    oriel_ucp.config_release(config);
    return rc;
}

static ucs_status_t create_worker(oriel_side_t side, ucp_am_recv_callback_t receive)
{
    ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                  .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = receive,
        .arg = oriel_pointer(side),
    };
    ucp_worker_h *worker = &oriel_network.workers[side];
    ucs_status_t rc = oriel_ucp.worker_create(oriel_ucp_context, &params, worker);
    if (rc == UCS_OK)
        rc = oriel_ucp.worker_set_am_recv_handler(*worker, &handler);
    return rc == UCS_OK ? oriel_ucp.worker_get_efd(*worker, &oriel_network.event_fds[side]) : rc;
}

static void destroy(void)
{
    for (oriel_side_t side = 0; side < ORIEL_SIDES; side++) {
        if (oriel_network.workers[side] != NULL)
            oriel_ucp.worker_destroy(oriel_network.workers[side]);
        oriel_network.workers[side] = NULL;
    }
    if (oriel_ucp_context != NULL)
        oriel_ucp.cleanup(oriel_ucp_context);
    oriel_ucp_context = NULL;
}

/* Makes the context, and the workers if the setup names transports, which it frees. */
static ucs_status_t create(setup_t setup, ucp_am_recv_callback_t receive, oriel_reason_t *reason)
{
    size_t stack_size = oriel_stack_raise_default();
    oriel_ucp_mute(true);
    oriel_ucp_allow_hooks(false);
    ucs_status_t rc = create_context(&setup);
    for (oriel_side_t side = 0; rc == UCS_OK && setup.transports && side < ORIEL_SIDES; side++)
        rc = create_worker(side, receive);
    if (rc != UCS_OK) {
        snprintf(reason->text, sizeof reason->text, "UCX %s does not start: %s",
                 oriel_ucp.get_version_string(), oriel_ucp_explain(rc));
        destroy();
    }
    oriel_ucp_allow_hooks(true);
    oriel_ucp_mute(false);
    oriel_stack_restore_default(stack_size);
    free(setup.transports);
    return rc;
}

static bool has_descriptors(int64_t count, oriel_reason_t *reason)
{
    int64_t spare = oriel_descriptors_reserve(count);
    return spare >= count ||
           oriel_refuse(reason,
                        "UCX may need %" PRId64 " more open files, and the hard limit (ulimit -Hn) "
                        "leaves %" PRId64,
                        count, spare);
}

/* A worker that cannot pin its receive buffers tries for ever, so this has to be known beforehand.
 */
static bool can_use_cards(void)
{
    size_t count = oriel_resources_count_cards(oriel_network.offered);
    bool can = count > 0 && oriel_memlock_allows(count * PINNED_BY_SHORT_QUEUES);
    if (count > 0 && !can)
        oriel_memlock_warn("UCX cannot pin its own buffers for RDMA, so the job uses TCP");
    return can;
}

/* A context without a worker lists UCX's resources, and opens no port. */
static bool probe(oriel_reason_t *reason)
{
    /* UCX aborts if it has no room for its thread's stack. */
    reason->lacks_memory = !oriel_has_address_space((30 << 20) + (int64_t)oriel_stack_size());
    if (reason->lacks_memory)
        return oriel_refuse(reason, "UCX does not start: this process has no address space left");
    if (!has_descriptors(OWN_DESCRIPTORS, reason) || !oriel_ucp_load(reason))
        return false;
    if (oriel_network.offered != NULL)
        return true;
    setup_t setup = {.cards.is_used = access("/dev/infiniband", F_OK) == 0};
    ucs_status_t rc = create(setup, NULL, reason);
    if (rc == UCS_ERR_NO_DEVICE || rc == UCS_ERR_INVALID_PARAM)
        oriel_network.defect = *reason;
    if (rc != UCS_OK)
        return false;
    oriel_network.offered = oriel_resources_of(oriel_ucp_context);
    destroy();
    oriel_network.has_card = can_use_cards();
    return true;
}

/* Gives the name of a fast network on this node for which UCX has no transport, or NULL. */
static const char *other_network(void)
{
    static const char *const networks[][2] = {{"/dev/cxi", "Slingshot"},
                                              {"/dev/hfi1_", "Omni-Path"}};
    enum { UNITS = 8 };
    for (size_t i = 0; i < UNITS * (sizeof networks / sizeof *networks); i++) {
        char path[32];
        snprintf(path, sizeof path, "%s%zu", networks[i / UNITS][0], i % UNITS);
        if (access(path, F_OK) == 0)
            return networks[i / UNITS][1];
    }
    return NULL;
}

bool oriel_ucp_plan(int rank, oriel_network_plan_t *plan, oriel_reason_t *reason)
{
    *reason = oriel_network.defect;
    bool has_started = oriel_ucp_context != NULL;
    if (reason->text[0] != '\0' || (!has_started && !probe(reason)))
        return false;
    plan->needs_tcp = has_started ? oriel_network.uses_tcp : !oriel_network.has_card;
    plan->forces_rkey = oriel_config.force == ORIEL_FORCE_RKEY;
    plan->has_started[oriel_network.job_class] = has_started && !oriel_network.uses_tcp;
    plan->has_other_nic = other_network() != NULL;
    plan->interface = oriel_interface_propose(
        has_started ? oriel_network.resources : oriel_network.offered, rank);
    return true;
}

bool oriel_ucp_is_too_slow(const oriel_network_plan_t *plan, oriel_reason_t *reason)
{
    bool is_too_slow = plan->needs_tcp && plan->has_other_nic && !plan->must_serve;
    if (is_too_slow && other_network() != NULL)
        snprintf(reason->text, sizeof reason->text,
                 "UCX would use TCP beside %s, which it cannot drive", other_network());
    return is_too_slow;
}

static oriel_card_needs_t plan_cards(void)
{
    size_t pinned = oriel_resources_count_cards(oriel_network.offered) * PINNED_BY_FULL_QUEUES;
    oriel_card_needs_t cards = {.is_used = true,
                                .has_short_queues = !oriel_memlock_leaves_half(pinned),
                                .has_cache = oriel_registrations_start()};
    if (cards.has_short_queues)
        oriel_log(ORIEL_LOG_INFO, "RLIMIT_MEMLOCK is low, so UCX gets short receive queues");
    return cards;
}

bool oriel_network_start(int ranks, const oriel_network_plan_t *plan,
                         ucp_am_recv_callback_t receive, oriel_reason_t *reason)
{
    /* Few programs use every peer, so a job that cannot be handed over takes its chance. */
    int64_t peers = plan->needs_tcp ? ranks - 1 : 0;
    if (!has_descriptors(OWN_DESCRIPTORS + PEER_DESCRIPTORS * peers, reason) && !plan->must_serve)
        return false;
    reason->text[0] = '\0';
    int job_class = plan->needs_tcp ? 0 : oriel_ucx_job_class(plan);
    if (job_class < 0)
        return oriel_refuse(reason,
                            "jobs of very different sizes have each chosen UCX's transports "
                            "for their own; give them all one UCX_NUM_EPS");
    if (oriel_ucp_context != NULL)
        return oriel_network.uses_tcp == (plan->needs_tcp != 0) ||
               oriel_refuse(reason, "UCX has started on RDMA alone, which some rank lacks");

    const char *offered = oriel_network.offered;
    setup_t setup = {.job_class = job_class};
    if (!plan->needs_tcp)
        setup.cards = plan_cards();
    setup.uses_rma =
        plan->forces_rkey || (setup.cards.is_used && oriel_resources_have_rdma(offered));
    if (plan->needs_tcp)
        oriel_interface_choose(offered, &plan->interface, setup.interface);
    /* Neighbours use UCX only if they are told to, or if they cannot share memory anyway. */
    bool with_shm = oriel_config.force != ORIEL_FORCE_NOTHING || !oriel_config.ring ||
                    (plan->needs_tcp && setup.interface[0] == '\0');
    setup.transports = oriel_resources_select(offered, plan->needs_tcp, with_shm);
    if (create(setup, receive, reason) != UCS_OK)
        return false;
    if (setup.cards.is_used) {
        oriel_network.copy_max = oriel_ucx_copy_max();
        oriel_network.copied_parts = oriel_ucx_make_copied_parts();
    }
    oriel_network.job_class = job_class;
    oriel_network.uses_tcp = plan->needs_tcp;
    oriel_network.resources = oriel_resources_of(oriel_ucp_context);
    oriel_network.has_rdma = oriel_resources_have_rdma(oriel_network.resources);
    oriel_network.has_atomics =
        oriel_network.has_rdma && oriel_worker_has_atomics(oriel_network.workers[ORIEL_SERVICE]);
    oriel_log(ORIEL_LOG_INFO, "UCX %s uses %s(%s)", oriel_ucp.get_version_string(),
              oriel_network.resources,
              oriel_network.has_rdma ? "with RDMA"
              : setup.uses_rma       ? "no RDMA, emulated puts"
                                     : "no RDMA");
    return true;
}
