#include "route/batch.h"

#include "fabric/link.h"
#include "route/unsent.h"
#include "state/request.h"

/* Flow control: a stream runs at most its credit ahead of the target's replies. A batch uses up its
 * length and a fixed charge, which also bounds how many messages are in flight. Between neighbours
 * the credit fits the target's inbox. */
enum { CREDIT_NEAR = 192 << 10, CREDIT_FAR = 2 << 20, BATCH_CHARGE = 1024 };

static uint64_t credit_of(const oriel_peer_t *peer)
{
    return oriel_link_is_near(peer->process) ? CREDIT_NEAR : CREDIT_FAR;
}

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
    stream->written += BATCH_CHARGE;
    stream->chunk_bytes = 0;
    oriel_unsent_update(peer);
}

void oriel_batch_send(oriel_peer_t *peer, unsigned flags, oriel_completion_t *completion)
{
    oriel_stream_t *stream = &peer->stream;
    oriel_dev_win_t *win = peer->win;
    oriel_hatch_shut(stream);
    if (stream->batch == NULL)
        open_batch(peer);
    if (stream->written - stream->asked >= credit_of(peer) / 4)
        flags |= ORIEL_FLAG_ACK;
    if ((flags & ORIEL_FLAG_ACK) != 0 || stream->chunk_bytes > 0) {
        stream->asked = stream->written;
        await_reply(stream, !oriel_link_is_near(peer->process));
    }
    oriel_message_t *batch = stream->batch;
    oriel_header_t header = {win->id,        stream->written,
                             win->rank,      ORIEL_KIND_BATCH,
                             (uint8_t)flags, (uint16_t)(stream->chunk_bytes / ORIEL_WIRE_UNIT)};
    memcpy(batch->data, &header, sizeof header);
    oriel_win_count_message(win, batch->length + (int64_t)batch->parts[1].iov_len);
    stream->batch = NULL;
    oriel_link_send(peer->process, ORIEL_ORIGIN, batch, completion);
    oriel_unsent_update(peer);
}

/* A thread waits only for what was there when it came, so one that streams overtakes nobody. */
static ORIEL_OUT_OF_LINE void throttle(oriel_wait_t *wait, oriel_peer_t *peer)
{
    peer->win->counters.round_trips++;
    for (uint64_t due = peer->stream.written - credit_of(peer);
         oriel_peek(&peer->stream.answered) < due;)
        oriel_wait_step_locked(wait, "earlier operations to be served", peer->rank);
}

void oriel_batch_renew(oriel_wait_t *wait, oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    if (stream->batch != NULL) {
        oriel_batch_send(peer, 0, NULL);
        if (wait != NULL)
            oriel_engine_share_lock();
    }
    if (wait != NULL && stream->written - oriel_peek(&stream->answered) > credit_of(peer))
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
        oriel_request_complete(ucs_list_extract_head(&stream->requests, oriel_dev_request_t, link));
    if (mark >= stream->asked)
        await_reply(stream, false);
    oriel_release(&stream->answered, mark);
}

void oriel_batch_forget(oriel_peer_t *peer)
{
    await_reply(&peer->stream, false);
}
