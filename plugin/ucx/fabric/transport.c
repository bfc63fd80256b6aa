#include "fabric/transport.h"

#include <stdio.h>
#include <stdlib.h>

oriel_transport_t oriel_transport;

char *oriel_transport_parse_resources(const char *report)
{
    char *list = oriel_must(calloc(strlen(report) + 1, 1)), *end = list;
    for (const char *line = report; (line = strstr(line, " resource ")) != NULL;) {
        const char *stop = strchrnul(line, '\n'), *slash = memchr(line, '/', (size_t)(stop - line));
        if (slash != NULL) {
            const char *name = (const char *)memrchr(line, ' ', (size_t)(slash - line)) + 1;
            if (end != list)
                *end++ = ' ';
            end = mempcpy(end, name, strcspn(name, " \n"));
        }
        line = stop;
    }
    return list;
}

bool oriel_transport_lists_rdma(const char *resources)
{
    /* InfiniBand, RoCE, Cray's uGNI and Amazon's EFA. The ud_ transports only send messages. */
    static const char *const families[] = {"rc_", "dc_", "ugni_rdma/", "srd/"};
    for (const char *name = resources; *name != '\0'; name += strspn(name, " ")) {
        for (size_t i = 0; i < sizeof families / sizeof *families; i++)
            if (strncmp(name, families[i], strlen(families[i])) == 0)
                return true;
        name += strcspn(name, " ");
    }
    return false;
}

int64_t oriel_transport_rkey_min(bool is_neighbour)
{
    if (oriel_config.force != ORIEL_FORCE_NOTHING)
        return oriel_config.force == ORIEL_FORCE_RKEY ? 0 : INT64_MAX;
    return oriel_transport.has_rdma && !is_neighbour ? oriel_config.rkey_min : INT64_MAX;
}

/* Lets a whole message cross TCP in one system call, unless the user has chosen the sizes. */
static void widen_tcp_segments(ucp_config_t *config)
{
    if (getenv("UCX_TCP_TX_SEG_SIZE") != NULL || getenv("UCX_TCP_RX_SEG_SIZE") != NULL)
        return;
    char size[32];
    snprintf(size, sizeof size, "%d", ORIEL_NETWORK_MESSAGE_MAX + 1024);
    unsigned major, minor, release;
    ucp_get_version(&major, &minor, &release);
    bool prefixed = major > 1 || minor >= 17;
    ucp_config_modify(config, prefixed ? "TCP_TX_SEG_SIZE" : "TX_SEG_SIZE", size);
    ucp_config_modify(config, prefixed ? "TCP_RX_SEG_SIZE" : "RX_SEG_SIZE", size);
}

static void survey(void)
{
    char *report;
    size_t length;
    FILE *stream = oriel_must(open_memstream(&report, &length));
    ucp_context_print_info(oriel_transport.context, stream);
    fclose(stream);
    oriel_transport.resources = oriel_transport_parse_resources(report);
    oriel_transport.has_rdma = oriel_transport_lists_rdma(oriel_transport.resources);
    free(report);
}

oriel_status_t oriel_transport_init(void)
{
    /* UCX aborts if it has no room for its thread's stack. */
    if (!oriel_has_address_space(32 << 20))
        return oriel_fail(ORIEL_ERR_NO_MEM,
                          "UCX cannot start: this process has no address space left");
    ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP,
        .mt_workers_shared = 1,
    };
    ucp_config_t *config;
    ucs_status_t rc = ucp_config_read(NULL, NULL, &config);
    if (rc == UCS_OK) {
        widen_tcp_segments(config);
        /* With it, UCX 1.13 lets a worker sleep while an idle transport is not armed. */
        ucp_config_modify(config, "ADAPTIVE_PROGRESS", "n");
        rc = ucp_init(&params, config, &oriel_transport.context);
        ucp_config_release(config);
    }
    if (rc != UCS_OK)
        return oriel_fail(ORIEL_ERR_OTHER, "UCX %s does not start: %s; check the UCX_* settings",
                          ucp_get_version_string(), ucs_status_string(rc));
    survey();
    oriel_log(ORIEL_LOG_INFO, "UCX %s offers %s; %s RDMA", ucp_get_version_string(),
              oriel_transport.resources, oriel_transport.has_rdma ? "with" : "no");
    return ORIEL_OK;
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
    ucp_worker_h worker;
    ucs_status_t rc = ucp_worker_create(oriel_transport.context, &params, &worker);
    if (rc != UCS_OK)
        return rc;
    rc = ucp_worker_set_am_recv_handler(worker, &handler);
    if (rc == UCS_OK)
        rc = ucp_worker_get_efd(worker, &oriel_transport.event_fds[side]);
    if (rc == UCS_OK)
        oriel_transport.workers[side] = worker;
    else
        ucp_worker_destroy(worker);
    return rc;
}

oriel_status_t oriel_transport_start(ucp_am_recv_callback_t receive)
{
    for (oriel_side_t side = 0; side < ORIEL_SIDES; side++) {
        ucs_status_t rc = oriel_transport.workers[side] ? UCS_OK : create_worker(side, receive);
        if (rc != UCS_OK)
            return oriel_fail(ORIEL_ERR_OTHER,
                              "UCX cannot make a worker: %s; file descriptors or shared-memory "
                              "segments may have run out",
                              ucs_status_string(rc));
    }
    return ORIEL_OK;
}

ucs_status_t oriel_transport_connect(oriel_side_t side, const void *address, ucp_ep_h *endpoint)
{
    ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = address};
    ucs_status_t rc = ucp_ep_create(oriel_transport.workers[side], &params, endpoint);
    if (rc == UCS_OK)
        oriel_transport.endpoints++;
    else
        *endpoint = NULL;
    return rc;
}

static ucs_status_t pack_key(ucp_mem_h handle, oriel_key_t *key)
{
    void *packed;
    size_t length;
    ucs_status_t rc = ucp_rkey_pack(oriel_transport.context, handle, &packed, &length);
    if (rc != UCS_OK)
        return rc;
    key->length = length <= sizeof key->bytes ? (uint32_t)length : 0;
    memcpy(key->bytes, packed, key->length);
    ucp_rkey_buffer_release(packed);
    return UCS_OK;
}

ucs_status_t oriel_transport_map(void **address, int64_t size, bool allocate, ucp_mem_h *handle,
                                 oriel_key_t *key)
{
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_FLAGS,
        .address = *address,
        .length = (size_t)size,
        .flags = allocate ? UCP_MEM_MAP_ALLOCATE : 0,
    };
    ucp_mem_attr_t attributes = {.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS};
    ucs_status_t rc = ucp_mem_map(oriel_transport.context, &params, handle);
    if (rc != UCS_OK)
        return rc;
    rc = ucp_mem_query(*handle, &attributes);
    if (rc == UCS_OK)
        rc = pack_key(*handle, key);
    if (rc != UCS_OK)
        oriel_transport_unmap(*handle);
    else if (allocate)
        *address = attributes.address;
    return rc;
}

void oriel_transport_unmap(ucp_mem_h handle)
{
    ucp_mem_unmap(oriel_transport.context, handle);
}
