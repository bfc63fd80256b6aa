/* The origin's side of the message route: writes operations as records. Under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_STREAM_H
#define ORIEL_UCX_ROUTE_STREAM_H

#include "base/poller.h"
#include "state/peer.h"

enum { ORIEL_NO_COUNTER = -1 };

/* Writes an operation at byte `offset`, and copies what it sends. Waits only when it has run too
 * far ahead of the target. Other threads' operations may come in between its batches. With a
 * `counter`, a record that raises it follows, and the batch leaves at once. */
void oriel_stream_submit(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action, int issuer,
                         int64_t offset, oriel_access_t *access, int counter);

/* Sends a record that raises a counter whatever has been refused. */
void oriel_stream_raise(oriel_wait_t *wait, oriel_peer_t *peer, int counter);

/* Writes a fetch of the target's number of counters. */
void oriel_stream_ask_board(oriel_wait_t *wait, oriel_peer_t *peer, uint32_t *count);

/* Writes a put or get that fits a batch, and never waits. */
void oriel_stream_add_run(oriel_peer_t *peer, oriel_action_t action, int issuer, int64_t offset,
                          char *buffer, int64_t bytes);

#endif
