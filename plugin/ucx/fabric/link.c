#include "fabric/link.h"

#include "fabric/mapping.h"
#include "route/progress.h"
#include "route/serve.h"

enum {
    INBOX_BURST = 32,      /* messages for one hold of the lock */
    OVERTAKERS_MAX = 65536 /* more than an honest sender has in flight */
};

static oriel_process_t *watched;
static int bells_heard;
static int64_t burst_bytes; /* read from the inbox or sent, in this poll of it */

static void hold_until_turn(oriel_process_t *process, oriel_side_t side, oriel_message_t *message)
{
    oriel_message_t **link = &process->overtakers[side];
    uint32_t next = process->received[side], lead = (uint32_t)message->envelope.sequence - next;
    while (*link != NULL && (uint32_t)(*link)->envelope.sequence - next < lead)
        link = &(*link)->next;
    if (*link != NULL && (uint32_t)(*link)->envelope.sequence - next == lead) {
        oriel_message_free(message);
        return;
    }
    message->next = *link;
    *link = message;
}

static void accept_in_order(oriel_process_t *process, oriel_side_t side, oriel_envelope_t envelope,
                            const void *data, int64_t length)
{
    uint32_t lead = (uint32_t)envelope.sequence - process->received[side];
    if (ORIEL_UNLIKELY(lead != 0)) {
        if (lead < OVERTAKERS_MAX) {
            oriel_message_t *message = oriel_message_copy(data, length, length);
            message->envelope = envelope;
            hold_until_turn(process, side, message);
        }
        return;
    }
    process->received[side]++;
    oriel_serve(data, length);
    oriel_message_t *held;
    while ((held = process->overtakers[side]) != NULL &&
           (uint32_t)held->envelope.sequence == process->received[side]) {
        process->overtakers[side] = held->next;
        process->received[side]++;
        oriel_serve(held->data, held->length);
        oriel_message_free(held);
    }
}

static ucs_status_t on_arrival(void *side, const void *header, size_t header_length, void *data,
                               size_t length, const ucp_am_recv_param_t *param)
{
    oriel_envelope_t envelope;
    bells_heard += header_length == 0;
    if (header_length != sizeof envelope || length > ORIEL_NETWORK_MESSAGE_MAX ||
        (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0)
        return UCS_OK;
    memcpy(&envelope, header, sizeof envelope);
    oriel_process_t *process = oriel_process_find(envelope.sender);
    if (process == NULL && oriel_serve_expects_strangers())
        process = oriel_process_add(envelope.sender);
    if (process != NULL)
        accept_in_order(process, (oriel_side_t)oriel_address(side), envelope, data,
                        (int64_t)length);
    return UCS_OK;
}

oriel_status_t oriel_link_start(void)
{
    oriel_status_t status = oriel_transport_start(on_arrival);
    return status == ORIEL_OK && oriel_self.card == NULL ? oriel_process_make_card() : status;
}

bool oriel_link_uses_inbox(oriel_process_t *process)
{
    return oriel_config.ring && oriel_config.force == ORIEL_FORCE_NOTHING &&
           oriel_mapping_home(process) != NULL;
}

static void count_unsent(oriel_process_t *process, int64_t bytes)
{
    oriel_release(&process->unsent, oriel_peek(&process->unsent) + bytes);
    oriel_duties.unsent += bytes;
}

static void check_sent(const oriel_process_t *process, ucs_status_t rc)
{
    if (rc != UCS_OK)
        oriel_die("a message to process %d failed: %s; it may have ended", process->card->pid,
                  ucs_status_string(rc));
}

static void on_sent(void *request, ucs_status_t rc, void *context)
{
    oriel_message_t *message = context;
    check_sent(message->process, rc);
    oriel_duties.sends--;
    count_unsent(message->process, -message->length);
    oriel_message_free(message);
    ucp_request_free(request);
}

static void send_by_ucx(oriel_process_t *process, oriel_side_t side, oriel_message_t *message)
{
    ucp_request_param_t params = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS,
        .flags = UCP_AM_SEND_FLAG_EAGER,
        .cb.send = on_sent,
        .user_data = message,
    };
    message->process = process;
    message->envelope = (oriel_envelope_t){oriel_config.uid, process->sent[side]++};
    ucs_status_ptr_t request =
        ucp_am_send_nbx(oriel_process_endpoint(process, side), 0, &message->envelope,
                        sizeof message->envelope, message->data, (size_t)message->length, &params);
    if (UCS_PTR_IS_PTR(request)) {
        oriel_duties.sends++;
        count_unsent(process, message->length);
    } else {
        check_sent(process, UCS_PTR_STATUS(request));
        oriel_message_free(message);
    }
}

static bool push(oriel_process_t *process, const oriel_message_t *message)
{
    return oriel_inbox_push(&process->home->inbox, message->data, (uint32_t)message->length);
}

void oriel_link_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message)
{
    oriel_duties.activity += side == ORIEL_ORIGIN;
    burst_bytes += message->length;
    if (!oriel_link_uses_inbox(process)) {
        send_by_ucx(process, side, message);
        return;
    }
    if (ORIEL_LIKELY(process->backlog.first == NULL && push(process, message))) {
        oriel_message_free(message);
        if (side == ORIEL_SERVICE)
            return; /* an origin that wants its reply is looking */
    } else {
        oriel_queue_push(&process->backlog, message);
        count_unsent(process, message->length);
    }
    if (!process->is_watched) {
        process->is_watched = true;
        process->next_watched = watched;
        watched = process;
    }
}

int oriel_link_poll_inbox(void)
{
    const char *message;
    uint32_t length;
    int count = 0;
    burst_bytes = 0;
    for (;
         count < INBOX_BURST && (message = oriel_inbox_front(&oriel_home->inbox, &length)) != NULL;
         count++) {
        oriel_serve(message, oriel_min(length, ORIEL_NETWORK_MESSAGE_MAX));
        oriel_inbox_pop(&oriel_home->inbox);
        /* Long work ends the burst, so that the poller can show that it is still there. */
        if ((burst_bytes += length) > ORIEL_INBOX_MESSAGE_MAX / 2)
            return count + 1;
    }
    return count;
}

int oriel_link_poll_worker(oriel_side_t side)
{
    if (oriel_self.card == NULL)
        return 0;
    bells_heard = 0;
    int events = (int)ucp_worker_progress(oriel_transport.workers[side]);
    return events > bells_heard ? events - bells_heard : 0;
}

void oriel_link_retry(void)
{
    for (oriel_process_t *process = watched; process != NULL; process = process->next_watched) {
        while (process->backlog.first != NULL && push(process, process->backlog.first)) {
            count_unsent(process, -process->backlog.first->length);
            oriel_message_free(oriel_queue_pop(&process->backlog));
        }
    }
}

void oriel_link_ring_bell(oriel_process_t *process)
{
    if (!oriel_peek(&process->home->asleep) || !atomic_exchange(&process->home->asleep, false))
        return;
    ucp_request_param_t params = {0};
    ucs_status_ptr_t request = ucp_am_send_nbx(oriel_process_endpoint(process, ORIEL_ORIGIN), 0,
                                               NULL, 0, NULL, 0, &params);
    if (UCS_PTR_IS_PTR(request))
        ucp_request_free(request);
}

void oriel_link_nudge(int64_t now)
{
    for (oriel_process_t **link = &watched, *process; (process = *link) != NULL;) {
        if (process->backlog.first == NULL && oriel_inbox_is_drained(&process->home->inbox)) {
            process->is_watched = false;
            *link = process->next_watched;
            continue;
        }
        if (!oriel_progress_is_attended(process->home, now))
            oriel_link_ring_bell(process);
        link = &process->next_watched;
    }
}
