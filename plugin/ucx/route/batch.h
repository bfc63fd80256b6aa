/* An origin's batches for one target: room, credit, sending and replies. All under the engine's
 * lock. */
#ifndef ORIEL_UCX_ROUTE_BATCH_H
#define ORIEL_UCX_ROUTE_BATCH_H

#include "base/poller.h"
#include "route/hatch.h"

enum {
    ORIEL_BATCH_WHOLE = 1024, /* a record with this much data each way always fits */
    ORIEL_RECORD_MAX = sizeof(oriel_record_t) + sizeof(oriel_shape_t) + ORIEL_WIRE_UNIT,
    ORIEL_REPLY_OVERHEAD =
        sizeof(oriel_header_t) + ORIEL_REFUSAL_BYTES + sizeof(oriel_chunk_t) + ORIEL_WIRE_UNIT
};

/* Sends the open batch, or an empty one, with these flags. `completion` may be NULL. */
void oriel_batch_send(oriel_peer_t *peer, unsigned flags, oriel_completion_t *completion);

/* Sends the open batch, if there is one, and opens another. If the stream has run too far ahead of
 * the target it waits in between, unless `wait` is NULL. Other threads may then fill the new one.
 */
void oriel_batch_renew(oriel_wait_t *wait, oriel_peer_t *peer);

void oriel_batch_take_reply(oriel_peer_t *peer, uint64_t mark, const char *chunks, size_t length);

/* For a window that is being freed. */
void oriel_batch_forget(oriel_peer_t *peer);

/* Opens a batch with room for a record of `least` bytes each way, and returns the room. */
ORIEL_INLINE int64_t oriel_batch_make_room(oriel_wait_t *wait, oriel_peer_t *peer, int64_t least)
{
    oriel_stream_t *stream = &peer->stream;
    for (;; oriel_batch_renew(wait, peer)) {
        oriel_hatch_shut(stream);
        int64_t room = stream->batch == NULL
                           ? 0
                           : stream->limit - oriel_max(stream->batch->length + ORIEL_RECORD_MAX,
                                                       stream->chunk_bytes + ORIEL_REPLY_OVERHEAD);
        if (room >= least)
            return room;
    }
}

/* Appends a record for which there is room, and returns where its `sent` bytes of data go. */
ORIEL_INLINE char *oriel_batch_append(oriel_stream_t *stream, oriel_record_t record,
                                      const oriel_piece_t *piece, int64_t sent, int64_t fetched)
{
    oriel_message_t *batch = stream->batch;
    if (ORIEL_UNLIKELY(batch->length + ORIEL_RECORD_MAX + sent > batch->capacity)) {
        stream->batch = oriel_message_copy(batch->data, batch->length, stream->limit);
        oriel_message_free(batch);
        batch = stream->batch;
    }
    bool is_run = piece->rows == 1 && piece->length <= UINT32_MAX;
    record.start = piece->start;
    record.length = is_run ? (uint32_t)piece->length : 0;
    char *start = batch->data + batch->length, *data = mempcpy(start, &record, sizeof record);
    if (!is_run)
        data = mempcpy(data, &(oriel_shape_t){piece->length, piece->rows, piece->stride},
                       sizeof(oriel_shape_t));
    if (sent % ORIEL_WIRE_UNIT != 0)
        memset(data + sent, 0, ORIEL_WIRE_UNIT);
    int64_t length = data - start + oriel_round_up(sent, ORIEL_WIRE_UNIT);
    batch->length += length;
    stream->written += (uint64_t)length;
    if (fetched > 0) {
        int64_t chunk = (int64_t)sizeof(oriel_chunk_t) + oriel_round_up(fetched, ORIEL_WIRE_UNIT);
        stream->chunk_bytes += chunk;
        stream->written += (uint64_t)chunk;
        if (record.action != ORIEL_ACTION_KEY)
            stream->fetched = stream->written;
    }
    return data;
}

#endif
