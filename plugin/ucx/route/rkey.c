#include "route/rkey.h"

#include "api/passive.h"
#include "route/flush.h"
#include "route/stream.h"

#include <stdlib.h>

enum {
    TRANSFERS_MAX = 256, /* in flight to one peer */
    UNFLUSHED_MAX = 4096 /* puts, which UCX's emulation would otherwise let pile up */
};

/* The UCX requests of one operation. */
typedef struct transfer {
    oriel_peer_t *peer;
    oriel_dev_request_t *request;
    ucp_rkey_h rkey;
    int64_t base;
    bool owns_rkey;
    int references;
} transfer_t;

static void count_transfers(oriel_peer_t *peer, int change)
{
    oriel_duties.transfers += change;
    oriel_release(&peer->transfers, oriel_peek(&peer->transfers) + change);
}

static transfer_t *begin(transfer_t value)
{
    transfer_t *transfer = oriel_must(malloc(sizeof *transfer));
    *transfer = value;
    transfer->references = 1;
    oriel_duties.activity++;
    return transfer;
}

static void put_down(transfer_t *transfer)
{
    if (--transfer->references > 0)
        return;
    if (transfer->owns_rkey)
        ucp_rkey_destroy(transfer->rkey);
    if (transfer->request != NULL)
        oriel_release(&transfer->request->outstanding, 0);
    free(transfer);
}

static void check(const transfer_t *transfer, ucs_status_t rc)
{
    if (rc != UCS_OK)
        oriel_die("a transfer by rkey with rank %d failed: %s; it may have ended",
                  transfer->peer->rank, ucs_status_string(rc));
}

static void on_done(void *request, ucs_status_t rc, void *context)
{
    transfer_t *transfer = context;
    oriel_peer_t *peer = transfer->peer;
    check(transfer, rc);
    put_down(transfer);
    count_transfers(peer, -1);
    ucp_request_free(request);
}

static ucp_request_param_t params_for(transfer_t *transfer)
{
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_done,
        .user_data = transfer,
    };
}

static void track(transfer_t *transfer, ucs_status_ptr_t request)
{
    if (UCS_PTR_IS_PTR(request)) {
        transfer->references++;
        count_transfers(transfer->peer, 1);
    } else {
        check(transfer, UCS_PTR_STATUS(request));
    }
}

void oriel_rkey_flush(oriel_peer_t *peer)
{
    transfer_t *transfer = begin((transfer_t){.peer = peer});
    ucp_request_param_t params = params_for(transfer);
    peer->unflushed_puts = 0;
    track(transfer, ucp_ep_flush_nbx(oriel_process_endpoint(peer->process, ORIEL_ORIGIN), &params));
    put_down(transfer);
}

/* Asks the target for the rkey of a range. The request carries the lock, like any other. */
static bool fetch_rkey(oriel_wait_t *wait, transfer_t *transfer, int64_t low, int64_t high)
{
    oriel_peer_t *peer = transfer->peer;
    oriel_grant_t grant = {0};
    oriel_access_t question = {.bytes = high - low, .result.address = &grant};
    oriel_stream_submit(wait, peer, ORIEL_ACTION_KEY, low, &question);
    oriel_flush_quietly(wait, peer, ORIEL_GOAL_LOCAL);
    if (grant.key.length == 0 || grant.key.length > sizeof grant.key.bytes)
        return false;
    oriel_progress_lock();
    ucs_status_t rc = ucp_ep_rkey_unpack(oriel_process_endpoint(peer->process, ORIEL_ORIGIN),
                                         grant.key.bytes, &transfer->rkey);
    oriel_progress_unlock();
    transfer->base = grant.base;
    return rc == UCS_OK;
}

/* A region can be detached at any time, so its rkey serves one operation and is never kept. */
static bool find_rkey(oriel_wait_t *wait, transfer_t *transfer, int64_t low, int64_t high)
{
    oriel_peer_t *peer = transfer->peer;
    if (peer->win->flavor == ORIEL_DYNAMIC)
        return transfer->owns_rkey = fetch_rkey(wait, transfer, low, high);
    if (oriel_acquire(&peer->keyed) == ORIEL_UNTRIED) {
        bool works = fetch_rkey(wait, transfer, 0, peer->size);
        oriel_progress_lock();
        if (oriel_peek(&peer->keyed) == ORIEL_UNTRIED) {
            peer->rkey = works ? transfer->rkey : NULL;
            peer->rkey_base = transfer->base;
            oriel_release(&peer->keyed, works ? ORIEL_WORKS : ORIEL_FAILS);
        } else if (works) {
            ucp_rkey_destroy(transfer->rkey); /* another thread was quicker */
        }
        oriel_progress_unlock();
    }
    transfer->rkey = peer->rkey;
    transfer->base = peer->rkey_base;
    return peer->rkey != NULL;
}

static void start_run(oriel_wait_t *wait, transfer_t *transfer, bool is_put, int64_t remote,
                      int64_t local, int64_t length)
{
    oriel_peer_t *peer = transfer->peer;
    bool is_ahead = peer->unflushed_puts >= UNFLUSHED_MAX;
    if (is_ahead)
        oriel_rkey_flush(peer);
    while (oriel_peek(&peer->transfers) > (is_ahead ? 0 : TRANSFERS_MAX))
        oriel_wait_step_locked(wait, "earlier transfers by rkey", peer->rank);
    ucp_request_param_t params = params_for(transfer);
    ucp_ep_h endpoint = oriel_process_endpoint(peer->process, ORIEL_ORIGIN);
    uint64_t address = (uint64_t)(transfer->base + remote);
    char *buffer = oriel_pointer(local);
    track(transfer,
          is_put ? ucp_put_nbx(endpoint, buffer, (size_t)length, address, transfer->rkey, &params)
                 : ucp_get_nbx(endpoint, buffer, (size_t)length, address, transfer->rkey, &params));
    peer->unflushed_puts += is_put;
    peer->win->counters.rkey_bytes += length;
    oriel_peer_set_pending(peer, true);
    oriel_poke(&peer->win->has_local_work, true);
}

bool oriel_rkey_submit(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                       oriel_access_t *access, int64_t offset, int64_t low, int64_t high)
{
    transfer_t keyed = {.peer = peer};
    if (!find_rkey(wait, &keyed, low, high))
        return false;
    oriel_peer_confirm_lock(wait, peer);

    bool is_put = action == ORIEL_ACTION_PUT;
    const oriel_buffer_t *buffer = is_put ? &access->origin : &access->result;
    oriel_cursor_t cursors[2];
    oriel_piece_t pieces[2];
    oriel_cursor_open(&cursors[0], &access->target, offset, access->bytes);
    oriel_cursor_open(&cursors[1], buffer, oriel_address(buffer->address), access->bytes);
    oriel_progress_lock();
    transfer_t *transfer = begin(keyed);
    for (int64_t left = access->bytes, taken;
         left > 0 && (taken = oriel_cursor_take(cursors, 2, left, pieces)) > 0; left -= taken)
        for (int64_t row = 0; row < pieces[0].rows; row++)
            start_run(wait, transfer, is_put, pieces[0].start + row * pieces[0].stride,
                      pieces[1].start + row * pieces[1].stride, pieces[0].length);
    if (access->request != NULL && transfer->references > 1) {
        transfer->request = *access->request = oriel_must(malloc(sizeof *transfer->request));
        *transfer->request = (oriel_dev_request_t){.outstanding = 1, .rank = peer->rank};
    }
    put_down(transfer);
    oriel_progress_unlock();
    return true;
}
