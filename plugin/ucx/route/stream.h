/* The origin's side of the message route: batches, credit and replies. All but the first function
 * run under the progress lock. */
#ifndef ORIEL_UCX_ROUTE_STREAM_H
#define ORIEL_UCX_ROUTE_STREAM_H

#include "state/peer.h"

/* Writes an operation at byte `offset` into the stream, and copies what it sends. Waits only when
 * it has run too far ahead of the target. */
void oriel_stream_submit(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                         int64_t offset, oriel_access_t *access);

/* Sends the open batch, or an empty one, with these flags. */
void oriel_stream_send(oriel_peer_t *peer, unsigned flags);
/* Sends the open batches of all streams, or only those that the last such call left. */
void oriel_streams_send(bool only_stale);

void oriel_stream_receive(oriel_peer_t *peer, uint64_t mark, const char *chunks, size_t length);

/* Whether the target has yet to confirm something. */
static inline bool oriel_stream_is_owed(const oriel_stream_t *stream)
{
    return stream->opening != 0 ||
           (stream->written > oriel_peek(&stream->answered) && stream->written > stream->settled);
}

#endif
