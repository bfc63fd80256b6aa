#include "api/dispatch.h"

#include "progress/engine.h"
#include "proto/copy.h"
#include "proto/gpu.h"
#include "proto/message.h"
#include "proto/rdma.h"
#include "sync/lock_service.h"
#include "sync/notify.h"
#include "sync/sync.h"
#include "wireup/exchange.h"

#include <inttypes.h>

static bool receive_batch(oriel_dev_win_t *win, const oriel_received_t *batch)
{
    bool is_well_formed = oriel_message_receive_batch(win, batch);
    return oriel_sync_receive_notice(win, batch) && is_well_formed;
}

static oriel_handler_fn *const handlers[ORIEL_MSG_KINDS] = {
    [ORIEL_MSG_BATCH] = receive_batch,
    [ORIEL_MSG_BATCH_REPLY] = oriel_message_receive_reply,
    [ORIEL_MSG_COPY_HELP] = oriel_copy_receive_half,
    [ORIEL_MSG_RKEY_QUERY] = oriel_rdma_receive_query,
    [ORIEL_MSG_RKEY_REPLY] = oriel_rdma_receive_rkey,
    [ORIEL_MSG_GPU_QUERY] = oriel_gpu_receive_query,
    [ORIEL_MSG_GPU_HANDLE] = oriel_gpu_receive_handle,
    [ORIEL_MSG_GPU_WITHDRAW] = oriel_gpu_receive_withdrawal,
    [ORIEL_MSG_LOCK] = oriel_lock_receive_request,
    [ORIEL_MSG_LOCK_REPLY] = oriel_lock_receive_grant,
    [ORIEL_MSG_LOCK_SWITCH] = oriel_lock_receive_switch,
    [ORIEL_MSG_POST] = oriel_pscw_receive_post,
    [ORIEL_MSG_BARRIER] = oriel_barrier_receive,
    [ORIEL_MSG_COUNTERS_QUERY] = oriel_notify_receive_query,
    [ORIEL_MSG_COUNTERS_REPLY] = oriel_notify_receive_count,
    [ORIEL_MSG_EXTENT] = oriel_target_receive_extent,
};

static int creations;
static UCS_LIST_HEAD(early);
static oriel_dev_win_t *last_named;

static oriel_dev_win_t *window_named(uint64_t id)
{
    if (last_named == NULL || last_named->id != id)
        last_named = oriel_table_get(&oriel_windows, id);
    return last_named;
}

static ORIEL_OUT_OF_LINE void drop(const oriel_header_t *header)
{
    static bool has_warned;
    oriel_log(has_warned ? ORIEL_LOG_DEBUG : ORIEL_LOG_WARN,
              "dropped a malformed message (%s) that names rank %d",
              header->kind < ORIEL_MSG_KINDS ? oriel_message_kind_name(header->kind) : "of no kind",
              header->rank);
    has_warned = true;
}

/* A rank needs its own rkey for atomics by the card. */
static bool may_be_own(const oriel_dev_win_t *win, const oriel_header_t *header)
{
    return win->has_card_atomics &&
           (header->kind == ORIEL_MSG_RKEY_QUERY || header->kind == ORIEL_MSG_RKEY_REPLY);
}

void oriel_dispatch(const char *message, int64_t length)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    oriel_received_t received;
    const oriel_header_t *header = &received.header;
    if (length < (int64_t)sizeof *header)
        return;
    memcpy(&received.header, message, sizeof *header);
    received.payload = message + sizeof *header;
    received.length = length - (int64_t)sizeof *header;
    if (ORIEL_UNLIKELY(header->kind == ORIEL_MSG_ADDRESSES || header->kind >= ORIEL_MSG_KINDS)) {
        if (header->kind != ORIEL_MSG_ADDRESSES ||
            !oriel_exchange_receive(header->window, message, length))
            drop(header);
        return;
    }
    oriel_dev_win_t *win = window_named(header->window);
    if (ORIEL_UNLIKELY(win == NULL)) {
        /* Unless it is early, it is one that nobody waited for, to a window that is gone. */
        if (creations > 0 && !oriel_message_kind_is_reply(header->kind))
            ucs_list_add_tail(&early, &oriel_message_copy(message, length, length)->link);
        return;
    }
    oriel_trace("window %08" PRIx32 ": from rank %d: %s %" PRIu64 ", flags %#x, %" PRId64 " bytes",
                (uint32_t)win->id, header->rank, oriel_message_kind_name(header->kind),
                header->value, header->flags, length);
    if (header->rank < 0 || header->rank >= win->size ||
        (header->rank == win->rank && !may_be_own(win, header)) ||
        !handlers[header->kind](win, &received))
        drop(header);
}

void oriel_dispatch_expect(void)
{
    creations++;
}

void oriel_dispatch_open(oriel_dev_win_t *win)
{
    if (win != NULL) {
        oriel_table_put(&oriel_windows, win->id, win);
        oriel_sync_open(win);
    }
    UCS_LIST_HEAD(messages);
    ucs_list_splice_tail(&messages, &early);
    ucs_list_head_init(&early);
    creations--;
    for (oriel_message_t *message; (message = oriel_message_pop(&messages)) != NULL;) {
        oriel_dispatch(message->data, message->length);
        oriel_message_free(message);
    }
}

void oriel_dispatch_close(oriel_dev_win_t *win)
{
    oriel_table_take(&oriel_windows, win->id);
    last_named = NULL;
    oriel_sync_close(win);
}
