#include "transport/worker.h"

#include "base/memlock.h"
#include "base/stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

oriel_network_t oriel_network;

static bool user_has_set(const char *ending)
{
    for (char **entry = environ; *entry != NULL; entry++)
        if (strncmp(*entry, "UCX_", 4) == 0 && strstr(*entry, ending) != NULL)
            return true;
    return false;
}

/* Lets a whole message cross TCP in one system call. */
static void tune_tcp(ucp_config_t *config, const char *message_size)
{
    if (user_has_set("TCP_TX_SEG_SIZE=") || user_has_set("TCP_RX_SEG_SIZE="))
        return;
    bool prefixed = oriel_ucp.release >= 117;
    oriel_ucp.config_modify(config, prefixed ? "TCP_TX_SEG_SIZE" : "TX_SEG_SIZE", message_size);
    oriel_ucp.config_modify(config, prefixed ? "TCP_RX_SEG_SIZE" : "RX_SEG_SIZE", message_size);
}

/* UCX's own queues would pin 45 MiB for each worker. */
static void tune_verbs(ucp_config_t *config, const char *message_size)
{
    oriel_ucp.config_modify(config, "ZCOPY_THRESH", message_size);
    if (oriel_ucp.release < 116)
        oriel_ucp.config_modify(config, "REG_METHODS", "direct");
    if (!user_has_set("RX_QUEUE_LEN="))
        oriel_ucp.config_modify(config, "IB_RX_QUEUE_LEN", "128");
    if (!user_has_set("TX_BUFS_GROW="))
        oriel_ucp.config_modify(config, "IB_TX_BUFS_GROW", "32");
    if (!user_has_set("RX_BUFS_GROW="))
        oriel_ucp.config_modify(config, "IB_RX_BUFS_GROW", "32");
}

static void tune(ucp_config_t *config, bool has_card)
{
    char message_size[32];
    snprintf(message_size, sizeof message_size, "%d", ORIEL_NETWORK_MESSAGE_MAX + 1024);
    tune_tcp(config, message_size);
    if (has_card)
        tune_verbs(config, message_size);
    /* A cache is true only while UCX hears of each munmap, and a host may take those hooks. */
    oriel_ucp.config_modify(config, "RCACHE_ENABLE", "n");
    /* With it, UCX 1.13 lets a worker sleep while an idle transport is not armed. */
    oriel_ucp.config_modify(config, "ADAPTIVE_PROGRESS", "n");
}

static ucs_status_t create_context(int ranks, bool has_card, const char *transports)
{
    ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_EPS | UCP_PARAM_FIELD_REQUEST_SIZE,
        .request_size = ORIEL_UCP_REQUEST_SIZE,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP,
        .mt_workers_shared = 1,
        .estimated_num_eps = (size_t)ranks,
    };
    ucp_config_t *config;
    ucs_status_t rc = oriel_ucp.config_read(NULL, NULL, &config);
    if (rc != UCS_OK)
        return rc;
    tune(config, has_card);
    if (transports != NULL)
        oriel_ucp.config_modify(config, "TLS", transports);
    rc = oriel_ucp.init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, config,
                                &oriel_network.context);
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
    ucs_status_t rc = oriel_ucp.worker_create(oriel_network.context, &params, worker);
    if (rc == UCS_OK)
        rc = oriel_ucp.worker_set_am_recv_handler(*worker, &handler);
    return rc == UCS_OK ? oriel_ucp.worker_get_efd(*worker, &oriel_network.event_fds[side]) : rc;
}

static ucs_status_t create_all(int ranks, bool has_card, const char *transports,
                               ucp_am_recv_callback_t receive)
{
    size_t stack_size = oriel_stack_raise_default();
    ucs_status_t rc = create_context(ranks, has_card, transports);
    for (oriel_side_t side = 0; rc == UCS_OK && side < ORIEL_SIDES; side++)
        rc = create_worker(side, receive);
    oriel_stack_restore_default(stack_size);
    if (rc == UCS_OK)
        return rc;
    for (oriel_side_t side = 0; side < ORIEL_SIDES; side++)
        if (oriel_network.workers[side] != NULL)
            oriel_ucp.worker_destroy(oriel_network.workers[side]);
    if (oriel_network.context != NULL)
        oriel_ucp.cleanup(oriel_network.context);
    oriel_network = (oriel_network_t){0};
    return rc;
}

oriel_status_t oriel_network_start(int ranks, ucp_am_recv_callback_t receive)
{
    /* UCX aborts if it has no room for its thread's stack. */
    if (!oriel_has_address_space((30 << 20) + (int64_t)oriel_stack_size()))
        return oriel_fail(ORIEL_ERR_NO_MEM,
                          "UCX cannot start: this process has no address space left");
    oriel_status_t status = oriel_ucp_load();
    if (status != ORIEL_OK)
        return status;
    bool has_card = access("/dev/infiniband", F_OK) == 0;
    bool may_lack_pins = has_card && oriel_memlock_is_low();
    /* UCX warns of a setting for a transport that it does not use. */
    oriel_ucp_hush(may_lack_pins ? "" : "invalid configuration");
    ucs_status_t rc = create_all(ranks, has_card, NULL, receive);
    oriel_ucp_hush("invalid configuration");
    if (rc != UCS_OK && may_lack_pins &&
        (rc = create_all(ranks, false, "tcp,sm,self", receive)) == UCS_OK)
        oriel_memlock_warn("UCX cannot pin its own buffers for RDMA, so this rank uses TCP");
    oriel_ucp_hush(NULL);
    if (rc != UCS_OK)
        return oriel_fail(ORIEL_ERR_OTHER,
                          "UCX %s does not start: %s; check the UCX_* settings, and the limits on "
                          "open files and shared-memory segments",
                          oriel_ucp.get_version_string(), oriel_ucp.status_string(rc));
    oriel_network.resources = oriel_resources_of(oriel_network.context);
    oriel_network.has_rdma = oriel_resources_have_rdma(oriel_network.resources);
    oriel_log(ORIEL_LOG_INFO, "UCX %s offers %s; %s RDMA", oriel_ucp.get_version_string(),
              oriel_network.resources, oriel_network.has_rdma ? "with" : "no");
    return ORIEL_OK;
}

ucs_status_t oriel_network_connect(oriel_side_t side, const void *address, ucp_ep_h *endpoint)
{
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = address};
    ucs_status_t rc = oriel_ucp.ep_create(oriel_network.workers[side], &params, endpoint);
    oriel_network.endpoints += rc == UCS_OK;
    return rc;
}
