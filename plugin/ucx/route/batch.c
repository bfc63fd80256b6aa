#include "route/batch.h"

#include "fabric/link.h"
#include "route/unsent.h"
#include "state/request.h"

enum {
    ONE_WAY_MAX = 8 << 10, /* for a longer batch, an acknowledgement costs little */
    CREDIT = 2 << 20,      /* how far a stream may run ahead of its replies */
    QUEUED_MAX = 512 << 10 /* for one process, inside UCX */
};

static void await_reply(oriel_stream_t *stream, bool awaits)
{
    if (awaits != stream->awaits_reply)
        oriel_farlink_count(ORIEL_ORIGIN, ORIEL_ERRAND_REPLY, awaits ? 1 : -1);
    stream->awaits_reply = awaits;
}

static void open_batch(oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    stream->batch = oriel_message_new(0);
    stream->batch->length = sizeof(oriel_header_t);
    stream->written += sizeof(oriel_header_t);
    stream->chunk_bytes = 0;
    oriel_unsent_update(peer);
}

ORIEL_INLINE void send_batch(oriel_peer_t *peer, unsigned flags, bool notifies)
{
    oriel_stream_t *stream = &peer->stream;
    oriel_dev_win_t *win = peer->win;
    oriel_hatch_shut(stream);
    if (stream->batch == NULL)
        open_batch(peer);
    if (stream->written - stream->asked >= CREDIT / 4)
        flags |= ORIEL_FLAG_ACK;
    if ((flags & ORIEL_FLAG_ACK) != 0 || stream->chunk_bytes > 0) {
        stream->asked = stream->written;
        await_reply(stream, !oriel_link_is_near(peer->process));
    }
    oriel_message_t *batch = stream->batch;
    oriel_header_t header = {win->id,
                             stream->written,
                             win->rank,
                             ORIEL_KIND_BATCH,
                             (uint8_t)(flags | stream->opening),
                             (uint16_t)(stream->chunk_bytes / ORIEL_WIRE_UNIT)};
    memcpy(batch->data, &header, sizeof header);
    oriel_win_count_message(win, batch->length + (int64_t)batch->parts[1].length);
    stream->batch = NULL;
    stream->opening = 0;
    if (notifies && stream->asked < stream->written && batch->length <= ONE_WAY_MAX &&
        !oriel_link_is_near(peer->process))
        oriel_farlink_send_one_way(peer->process, batch);
    else
        oriel_link_send(peer->process, ORIEL_ORIGIN, batch);
    oriel_unsent_update(peer);
}

void oriel_batch_send(oriel_peer_t *peer, unsigned flags)
{
    send_batch(peer, flags, false);
}

void oriel_batch_send_notifying(oriel_peer_t *peer)
{
    send_batch(peer, 0, true);
}

/* A thread waits only for what was there when it came, so one that streams overtakes nobody. */
static ORIEL_OUT_OF_LINE void throttle(oriel_wait_t *wait, oriel_peer_t *peer)
{
    const oriel_stream_t *stream = &peer->stream;
    uint64_t queued = peer->process->queued, written = stream->written;
    uint64_t allowed = oriel_link_is_near(peer->process) ? 0 : QUEUED_MAX;
    while (oriel_peek(&peer->process->drained) + allowed < queued)
        oriel_wait_step_locked(wait, "room for more messages", peer->rank);
    peer->win->counters.round_trips += oriel_peek(&stream->answered) + CREDIT < written;
    while (oriel_peek(&stream->answered) + CREDIT < written)
        oriel_wait_step_locked(wait, "earlier operations to be served", peer->rank);
}

void oriel_batch_renew(oriel_wait_t *wait, oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    if (stream->batch != NULL) {
        oriel_batch_send(peer, 0);
        if (wait != NULL)
            oriel_engine_share_lock();
    }
    if (wait != NULL && (peer->process->queued != oriel_peek(&peer->process->drained) ||
                         stream->written - oriel_peek(&stream->answered) > CREDIT))
        throttle(wait, peer);
    if (stream->batch == NULL)
        open_batch(peer);
}

void oriel_batch_take_reply(oriel_peer_t *peer, uint64_t mark, const char *chunks, size_t length)
{
    oriel_stream_t *stream = &peer->stream;
    if (mark > stream->written || mark <= oriel_peek(&stream->answered) ||
        !oriel_landing_deliver(&stream->landing, chunks, length, &stream->refusal)) {
        oriel_log(ORIEL_LOG_WARN, "dropped a malformed reply from rank %d", peer->rank);
        return;
    }
    while (!ucs_list_is_empty(&stream->requests) &&
           ucs_list_head(&stream->requests, oriel_dev_request_t, link)->mark <= mark)
        oriel_release(
            &ucs_list_extract_head(&stream->requests, oriel_dev_request_t, link)->is_complete,
            true);
    if (mark >= stream->asked)
        await_reply(stream, false);
    oriel_release(&stream->answered, mark);
}

void oriel_batch_forget(oriel_peer_t *peer)
{
    await_reply(&peer->stream, false);
}
