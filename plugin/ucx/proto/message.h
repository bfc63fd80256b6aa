/* The message protocol: the origin writes operations into a batch, and the target applies them. It
 * can carry any operation to any target.
 *
 * A batch leaves when it is full, at a flush, or when the application stops adding to it. The
 * batches to one target form a stream, in which each has a sequence number. The target applies them
 * in order, and replies to one that fetches data or asks for a reply; that confirms all before it
 * too.
 *
 *   message_format.h   the bytes on the wire
 *   message_runs.c     writes and reads a record's table of runs
 *   message_origin.c   writes operations as records, and flushes
 *   message_stream.c   opens and sends batches, with flow control, and takes the replies
 *   message_target.c   checks and applies a batch */
#ifndef ORIEL_UCX_PROTO_MESSAGE_H
#define ORIEL_UCX_PROTO_MESSAGE_H

#include "win/target.h"

/* Registers the callback that sends batches which nobody flushes. */
void oriel_message_init(void);

/* Under the engine's lock: makes the protocol's state for a target, so that it can be flushed. */
void oriel_message_prepare(oriel_target_t *target);

/* Makes the next flush wait for what MPI_Win_complete sent, since its target may free the window
 * without calling MPI_Win_wait. */
void oriel_message_prepare_free(oriel_dev_win_t *win);

/* Whether the target has confirmed all that was written for it. Needs no lock, so it is a hint. */
bool oriel_message_is_quiet(const oriel_target_t *target);

/* Whether the target may go on reading its window for a get after it has applied later batches. A
 * notice must not be sent until then. Needs no lock. */
bool oriel_message_may_be_reading(const oriel_target_t *target);

/* The first leaves the batch's ORIEL_BATCH_UNLOCK and ORIEL_BATCH_COMPLETE to its caller. */
oriel_handler_fn oriel_message_receive_batch, oriel_message_receive_reply;

#endif
