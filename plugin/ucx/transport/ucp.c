#include "transport/ucp.h"

#include "progress/engine.h"
#include "transport/worker.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(ucp_dt_iov_t) == sizeof(struct iovec) &&
                   offsetof(ucp_dt_iov_t, length) == offsetof(struct iovec, iov_len),
               "UCX reads the parts of a message as its own type");

enum { CONNECT_SECONDS = 15, COPIED_MAX = 8 << 10 };

static int outstanding[ORIEL_SIDES][ORIEL_OUTSTANDING_KINDS];
static uint32_t standing_needs;
static UCS_LIST_HEAD(deferred); /* requests that arrived in this poll; see on_arrival */

static void accept_in_order(oriel_process_t *process, oriel_side_t side, uint32_t sequence,
                            const void *data, int64_t length);

static int poll_origin(oriel_poll_mode_t mode)
{
    (void)mode;
    return (int)oriel_ucp.worker_progress(oriel_network.workers[ORIEL_ORIGIN]);
}

static int poll_service(oriel_poll_mode_t mode)
{
    (void)mode;
    int count = (int)oriel_ucp.worker_progress(oriel_network.workers[ORIEL_SERVICE]);
    for (oriel_message_t *message; (message = oriel_message_pop(&deferred)) != NULL;) {
        accept_in_order(message->process, ORIEL_SERVICE, (uint32_t)message->envelope.sequence,
                        message->data, message->length);
        oriel_message_free(message);
    }
    return count;
}

static bool arm_origin(void)
{
    return oriel_ucp.worker_arm(oriel_network.workers[ORIEL_ORIGIN]) == UCS_OK;
}

static bool arm_service(void)
{
    return oriel_ucp.worker_arm(oriel_network.workers[ORIEL_SERVICE]) == UCS_OK;
}

static oriel_callback_t callbacks[ORIEL_SIDES] = {
    {.poll = poll_origin, .arm = arm_origin},
    {.poll = poll_service, .arm = arm_service, .has_requests = true}};

void oriel_ucp_count(oriel_side_t side, oriel_outstanding_t kind, int change)
{
    const int *counts = outstanding[side];
    outstanding[side][kind] += change;
    uint32_t needs = counts[ORIEL_OUTSTANDING_SEND] > 0       ? ORIEL_NEED_POLLS | ORIEL_NEED_THREAD
                     : counts[ORIEL_OUTSTANDING_TRANSFER] > 0 ? ORIEL_NEED_POLLS | ORIEL_NEED_TICKS
                     : counts[ORIEL_OUTSTANDING_REPLY] > 0    ? ORIEL_NEED_POLLS
                                                              : 0;
    oriel_callback_set_needs(&callbacks[side], needs | standing_needs);
}

/* UCX may deliver a short message before a long one that was sent earlier. The senders' flow
 * control bounds how many can be waiting here. */
static void accept_in_order(oriel_process_t *process, oriel_side_t side, uint32_t sequence,
                            const void *data, int64_t length)
{
    oriel_table_t *early = &process->out_of_order[side];
    if (ORIEL_UNLIKELY(sequence != process->received[side])) {
        if (oriel_table_get(early, sequence) == NULL)
            oriel_table_put(early, sequence, oriel_message_copy(data, length, length));
        return;
    }
    process->received[side]++;
    oriel_receive(data, length);
    for (oriel_message_t *next;
         oriel_table_count(early) > 0 &&
         (next = oriel_table_take(early, process->received[side])) != NULL;) {
        process->received[side]++;
        oriel_receive(next->data, next->length);
        oriel_message_free(next);
    }
}

static ucs_status_t on_arrival(void *side, const void *header, size_t header_length, void *data,
                               size_t length, const ucp_am_recv_param_t *param)
{
    oriel_envelope_t envelope;
    if (header_length != sizeof envelope || length > ORIEL_NETWORK_MESSAGE_MAX ||
        (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0)
        return UCS_OK;
    memcpy(&envelope, header, sizeof envelope);
    oriel_process_t *process = oriel_process_by_uid(envelope.sender);
    /* A first reply makes an endpoint, which takes over the TCP connection that the request came
     * by. UCX crashes if that happens while it is still reading from the connection. */
    if (oriel_address(side) == ORIEL_SERVICE && process->endpoints[ORIEL_SERVICE] == NULL) {
        oriel_message_t *message = oriel_message_copy(data, (int64_t)length, (int64_t)length);
        message->process = process;
        message->envelope = envelope;
        ucs_list_add_tail(&deferred, &message->link);
    } else {
        accept_in_order(process, (oriel_side_t)oriel_address(side), (uint32_t)envelope.sequence,
                        data, (int64_t)length);
    }
    return UCS_OK;
}

bool oriel_ucp_start(int ranks, const oriel_network_plan_t *plan, oriel_reason_t *reason)
{
    bool is_first = oriel_ucp_context == NULL;
    if (!oriel_network_start(ranks, plan, on_arrival, reason))
        return false;
    standing_needs = oriel_resources_all_wake(oriel_network.resources) ? 0 : ORIEL_NEED_TICKS;
    for (oriel_side_t side = 0; is_first && side < ORIEL_SIDES; side++) {
        callbacks[side].fd = oriel_network.event_fds[side];
        oriel_callback_register(&callbacks[side]);
        oriel_callback_set_needs(&callbacks[side], standing_needs);
    }
    return oriel_self.addresses != NULL || oriel_self_make_addresses(reason);
}

oriel_ucp_facts_t oriel_ucp_facts(void)
{
    return (oriel_ucp_facts_t){
        .version = oriel_ucp.release != 0 ? oriel_ucp.get_version_string() : NULL,
        .offered = oriel_network.offered,
        .has_rdma = oriel_network.has_card && oriel_resources_have_rdma(oriel_network.offered),
        .has_atomics = oriel_network.has_atomics,
        .endpoints = oriel_network.endpoints,
    };
}

static void on_connected(void *request, ucs_status_t rc, void *process)
{
    ((oriel_process_t *)process)->connection = rc;
    oriel_ucp.request_free(request);
}

/* A flush of a new endpoint completes once the other side has answered. */
static ucs_status_t begin_connecting(oriel_process_t *process)
{
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_connected,
        .user_data = process,
    };
    ucs_status_t rc = oriel_process_connect(process, ORIEL_ORIGIN);
    if (rc != UCS_OK)
        return rc;
    ucs_status_ptr_t request = oriel_ucp.ep_flush_nbx(process->endpoints[ORIEL_ORIGIN], &params);
    return UCS_PTR_IS_PTR(request) ? UCS_INPROGRESS : UCS_PTR_STATUS(request);
}

bool oriel_ucp_try_connect(oriel_wait_t *wait, oriel_process_t *process, oriel_reason_t *reason)
{
    oriel_ucp_mute_all(true);
    if (process->endpoints[ORIEL_ORIGIN] == NULL) {
        process->connection = UCS_INPROGRESS;
        process->connection = begin_connecting(process);
    }
    oriel_ucp_count(ORIEL_ORIGIN, ORIEL_OUTSTANDING_REPLY, 1);
    for (int64_t deadline = oriel_now() + CONNECT_SECONDS * ORIEL_SECOND;
         process->connection == UCS_INPROGRESS && oriel_now() < deadline;)
        oriel_wait_step_locked(wait, "a connection through UCX", -1);
    oriel_ucp_count(ORIEL_ORIGIN, ORIEL_OUTSTANDING_REPLY, -1);
    ucs_status_t rc =
        process->connection == UCS_INPROGRESS ? UCS_ERR_TIMED_OUT : process->connection;
    if (rc != UCS_OK) {
        snprintf(reason->text, sizeof reason->text, "UCX cannot connect to %s node with %.80s(%s)",
                 process->is_neighbour ? "a rank of this" : "another", oriel_network.resources,
                 oriel_ucp.status_string(rc));
        oriel_network.defect = *reason;
    }
    oriel_ucp_mute_all(false);
    return rc == UCS_OK;
}

static void on_sent(void *request, ucs_status_t rc, void *context)
{
    oriel_message_t *message = context;
    oriel_ucp_check(rc, "a message to", message->process->info.pid);
    oriel_ucp_count(message->side, ORIEL_OUTSTANDING_SEND, -1);
    message->has_left = true;
    ucs_list_link_t *sending = &message->process->sending[message->side];
    while (!ucs_list_is_empty(sending) && ucs_list_head(sending, oriel_message_t, link)->has_left)
        oriel_message_complete(oriel_message_pop(sending));
    oriel_ucp.request_free(request);
}

void oriel_ucp_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message)
{
    ucp_ep_h endpoint = oriel_process_endpoint(process, side);
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .flags = UCP_AM_SEND_FLAG_EAGER,
        .cb.send = on_sent,
        .user_data = message,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    /* UCX 1.22 would otherwise send even a few bytes over TCP without a copy, which takes a request
     * and a pool of registered headers. */
    if (message->length + (int64_t)message->parts[1].iov_len <= COPIED_MAX)
        params.op_attr_mask |= UCP_OP_ATTR_FLAG_FAST_CMPL;
    message->process = process;
    message->side = side;
    message->envelope = (oriel_envelope_t){oriel_config.uid, process->sent[side]++};
    oriel_callback_note_work(&callbacks[side]);
    const void *buffer = message->data;
    size_t count = (size_t)message->length;
    bool must_copy =
        oriel_network.copied_parts != 0 &&
        (message->parts[1].iov_len > 0 || 2 * message->length > oriel_network.copy_max);
    if (must_copy || message->parts[1].iov_len > 0) {
        message->parts[0] = (struct iovec){message->data, count};
        params.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
        params.datatype = must_copy ? oriel_network.copied_parts : ucp_dt_make_iov();
        buffer = message->parts;
        count = must_copy ? 1 : 2;
    }
    ucs_status_ptr_t request = oriel_ucp.am_send_nbx(
        endpoint, 0, &message->envelope, sizeof message->envelope, buffer, count, &params);
    message->has_left = !UCS_PTR_IS_PTR(request);
    if (message->has_left)
        oriel_ucp_check(UCS_PTR_STATUS(request), "a message to", process->info.pid);
    else
        oriel_ucp_count(side, ORIEL_OUTSTANDING_SEND, 1);
    /* The receiver keeps a message until the earlier ones have come, so those must leave too. */
    if (message->has_left && ucs_list_is_empty(&process->sending[side]))
        oriel_message_free(message);
    else
        oriel_message_queue(&process->sending[side], message);
}

/* A close fails if the other process has ended already, which does no harm. */
static void on_closed(void *request, ucs_status_t rc, void *side)
{
    (void)rc;
    oriel_ucp_count((oriel_side_t)oriel_address(side), ORIEL_OUTSTANDING_TRANSFER, -1);
    oriel_ucp.request_free(request);
}

void oriel_ucp_disconnect(oriel_process_t *process)
{
    for (oriel_side_t side = 0; side < ORIEL_SIDES; side++) {
        if (process->endpoints[side] == NULL)
            continue;
        ucp_request_param_t params = {
            .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
            .cb.send = on_closed,
            .user_data = oriel_pointer(side),
        };
        ucs_status_ptr_t request = oriel_ucp.ep_close_nbx(process->endpoints[side], &params);
        if (UCS_PTR_IS_PTR(request))
            oriel_ucp_count(side, ORIEL_OUTSTANDING_TRANSFER, 1);
        process->endpoints[side] = NULL;
        oriel_network.endpoints--;
    }
    free(process->addresses);
    process->addresses = NULL;
}
