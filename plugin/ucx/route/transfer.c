#include "route/transfer.h"

#include "fabric/farlink.h"
#include "fabric/registration.h"
#include "shmem/checker.h"
#include "state/request.h"

enum {
    RUNNING_MAX = 256,     /* transfers with one peer, and requests of one transfer */
    UNFLUSHED_MAX = 4096,  /* puts, which UCX's emulation would otherwise let pile up */
    POSTED_AT_ONCE = 8192, /* UCX hands a run of up to this to the card in one piece */
    PIN_MIN = 1 << 20      /* below this, copying a buffer costs less than registering it */
};

oriel_transfer_t *oriel_transfer_new(oriel_key_t *key, oriel_action_t action, int64_t copy_bytes)
{
    oriel_transfer_t *transfer = oriel_must(malloc(sizeof *transfer + (size_t)copy_bytes));
    *transfer = (oriel_transfer_t){.peer = key->peer, .key = key, .action = action};
    key->references++;
    return transfer;
}

void oriel_transfer_free(oriel_transfer_t *transfer)
{
    if (transfer->key != NULL)
        transfer->key->references--;
    free(transfer);
}

static void enlist(oriel_transfer_t *transfer)
{
    oriel_peer_t *peer = transfer->peer;
    transfer->requests = 1;
    transfer->serial = ++peer->rdma.started;
    ucs_list_add_tail(&peer->rdma.running, &transfer->link);
    oriel_farlink_count(ORIEL_ORIGIN, ORIEL_ERRAND_TRANSFER, 1);
    oriel_peer_set_pending(peer, true);
    oriel_release_field(peer->win->views.has_local_work, true);
}

bool oriel_transfer_start(oriel_transfer_t *transfer)
{
    bool is_valid = oriel_key_enter(transfer->key);
    if (is_valid)
        enlist(transfer);
    return is_valid;
}

static void put_down(oriel_transfer_t *transfer)
{
    if (--transfer->requests > 0)
        return;
    oriel_rdma_t *rdma = &transfer->peer->rdma;
    if (transfer->key != NULL)
        oriel_key_leave(transfer->key);
    oriel_deregister(transfer->registration);
    if (transfer->request != NULL)
        oriel_request_complete(transfer->request);
    oriel_farlink_count(ORIEL_ORIGIN, ORIEL_ERRAND_TRANSFER, -1);
    if (transfer->needs_polls)
        oriel_farlink_count(ORIEL_ORIGIN, ORIEL_ERRAND_SEND, -1);
    ucs_list_del(&transfer->link);
    oriel_release(&rdma->finished,
                  ucs_list_is_empty(&rdma->running)
                      ? rdma->started
                      : ucs_list_head(&rdma->running, oriel_transfer_t, link)->serial - 1);
    oriel_transfer_free(transfer);
}

static void check(const oriel_transfer_t *transfer, ucs_status_t rc)
{
    if (rc != UCS_OK)
        oriel_die("a transfer by rkey with rank %d failed: %s; it may have ended",
                  transfer->peer->rank, oriel_ucp.status_string(rc));
}

static void on_done(void *request, ucs_status_t rc, void *transfer)
{
    check(transfer, rc);
    put_down(transfer);
    oriel_ucp.request_free(request);
}

static ucp_request_param_t params_for(oriel_transfer_t *transfer)
{
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_done,
        .user_data = transfer,
    };
}

static ucs_status_t track(oriel_transfer_t *transfer, ucs_status_ptr_t request)
{
    transfer->requests += UCS_PTR_IS_PTR(request);
    return UCS_PTR_IS_PTR(request) ? UCS_OK : UCS_PTR_STATUS(request);
}

static ucs_status_t post(oriel_transfer_t *transfer, int64_t offset, char *buffer, int64_t bytes,
                         ucp_mem_h registration)
{
    ucp_request_param_t params = params_for(transfer);
    params.op_attr_mask |= registration != NULL ? UCP_OP_ATTR_FIELD_MEMH : 0;
    params.memh = registration;
    ucp_ep_h endpoint = oriel_process_endpoint(transfer->peer->process, ORIEL_ORIGIN);
    uint64_t address = (uint64_t)(transfer->key->base + offset);
    ucp_rkey_h rkey = transfer->key->handle;
    return track(transfer,
                 transfer->action == ORIEL_ACTION_PUT
                     ? oriel_ucp.put_nbx(endpoint, buffer, (size_t)bytes, address, rkey, &params)
                     : oriel_ucp.get_nbx(endpoint, buffer, (size_t)bytes, address, rkey, &params));
}

static void post_flush(oriel_transfer_t *transfer)
{
    ucp_request_param_t params = params_for(transfer);
    ucp_ep_h endpoint = oriel_process_endpoint(transfer->peer->process, ORIEL_ORIGIN);
    check(transfer, track(transfer, oriel_ucp.ep_flush_nbx(endpoint, &params)));
}

/* Posts a run straight from its buffer, or gives false if that cannot be pinned. Before 1.16 UCX
 * takes no registration, but makes its own at once; later it reports a failure too late. */
static bool post_pinned(oriel_transfer_t *transfer, int64_t offset, char *buffer, int64_t bytes)
{
    if (oriel_ucp.release >= 116) {
        if (transfer->registration != NULL ||
            (transfer->registration = oriel_register(oriel_address(buffer), bytes, NULL)) == NULL)
            return false;
        check(transfer, post(transfer, offset, buffer, bytes, transfer->registration));
        return true;
    }
    oriel_ucp_hush("");
    ucs_status_t rc = post(transfer, offset, buffer, bytes, NULL);
    oriel_ucp_hush(NULL);
    if (rc != UCS_OK)
        oriel_warn_unregistered(oriel_address(buffer), bytes, rc);
    return rc == UCS_OK;
}

static void wait_for_own_requests(oriel_wait_t *wait, oriel_transfer_t *transfer)
{
    if (transfer->action == ORIEL_ACTION_PUT)
        post_flush(transfer);
    while (transfer->requests > 1)
        oriel_wait_step_locked(wait, "earlier transfers by rkey", transfer->peer->rank);
}

void oriel_transfer_add_run(oriel_wait_t *wait, oriel_transfer_t *transfer, int64_t offset,
                            char *buffer, int64_t bytes)
{
    oriel_peer_t *peer = transfer->peer;
    peer->win->counters.rkey_bytes += bytes;
    if (transfer->action == ORIEL_ACTION_GET)
        oriel_checker_written(buffer, bytes);
    if (bytes > POSTED_AT_ONCE && !transfer->needs_polls) {
        transfer->needs_polls = true;
        oriel_farlink_count(ORIEL_ORIGIN, ORIEL_ERRAND_SEND, 1);
    }
    if (bytes >= PIN_MIN && post_pinned(transfer, offset, buffer, bytes))
        return;
    for (int64_t done = 0, step; done < bytes; done += step) {
        step = oriel_min(bytes - done, ORIEL_NETWORK_MESSAGE_MAX);
        check(transfer, post(transfer, offset + done, buffer + done, step, NULL));
        if (wait == NULL)
            continue;
        if (transfer->requests > RUNNING_MAX || ++transfer->posted % UNFLUSHED_MAX == 0)
            wait_for_own_requests(wait, transfer);
        oriel_engine_share_lock();
    }
}

/* A lease stays in use until the put has landed, which must not wait for the program's flush. */
void oriel_transfer_seal(oriel_transfer_t *transfer, oriel_dev_request_t **request)
{
    if (transfer->action == ORIEL_ACTION_PUT && transfer->key->lease != NULL)
        post_flush(transfer);
    else
        transfer->peer->rdma.unflushed_puts += transfer->action == ORIEL_ACTION_PUT;
    if (request != NULL && transfer->requests > 1)
        *request = transfer->request = oriel_request_new(transfer->peer->rank);
    put_down(transfer);
}

void oriel_transfers_flush(oriel_peer_t *peer)
{
    if (peer->rdma.unflushed_puts == 0)
        return;
    peer->rdma.unflushed_puts = 0;
    oriel_transfer_t *transfer = oriel_must(malloc(sizeof *transfer));
    *transfer = (oriel_transfer_t){.peer = peer};
    enlist(transfer);
    post_flush(transfer);
    put_down(transfer);
}

void oriel_transfers_throttle(oriel_wait_t *wait, oriel_peer_t *peer)
{
    oriel_rdma_t *rdma = &peer->rdma;
    bool is_ahead = rdma->unflushed_puts >= UNFLUSHED_MAX;
    if (is_ahead)
        oriel_transfers_flush(peer);
    for (uint64_t started = rdma->started;
         oriel_peek(&rdma->finished) + (is_ahead ? 0 : RUNNING_MAX) < started;)
        oriel_wait_step_locked(wait, "earlier transfers by rkey", peer->rank);
}
