/* The order that a message gives. The program's messages are not changed, and none is added.
 *
 * Messages of one communicator, sender, receiver and tag are a *stream*, and MPI keeps them in
 * order. So both ends count them: before it sends the nth, the sender leaves its clock in a cell of
 * its own for that number, where the receiver fetches it once it has the nth. Where a number is in
 * doubt the receiver takes a later clock, which can hide a race but cannot invent one. */
#ifndef ORIEL_BINDINGS_OBSERVE_MESSAGE_H
#define ORIEL_BINDINGS_OBSERVE_MESSAGE_H

#include "context.h"

/* A buffer of adjacent bytes. Other buffers have no bytes here. */
typedef struct oriel_plain_buffer {
    const void *address;
    int64_t bytes;
} oriel_plain_buffer_t;

/* The one at that position among the call's arguments, which may be 0. */
oriel_plain_buffer_t oriel_buffer_read(const oriel_call_t *call, int position);

typedef struct oriel_send {
    int rank, tag; /* the rank is MPI_PROC_NULL if there is no send */
    oriel_plain_buffer_t buffer;
    bool is_synchronous, is_partitioned;
} oriel_send_t;

typedef struct oriel_receive {
    TAILQ_ENTRY(oriel_receive) link;
    int rank, tag;
    oriel_plain_buffer_t buffer;
    bool is_pending, is_partitioned, has_no_status;
} oriel_receive_t;

/* Read a call's arguments. A side that is absent or not valid gets MPI_PROC_NULL. */
void oriel_send_read(const oriel_call_t *call, const oriel_context_t *context, oriel_send_t *send);
void oriel_receive_read(const oriel_call_t *call, const oriel_context_t *context,
                        oriel_receive_t *receive);

/* Before the host starts it, and after the program has seen it complete. */
void oriel_send_begin(oriel_context_t *context, const oriel_send_t *send);
void oriel_send_end(const oriel_context_t *context, const oriel_send_t *send);
void oriel_receive_begin(oriel_context_t *context, oriel_receive_t *receive);
void oriel_receive_end(oriel_context_t *context, oriel_receive_t *receive,
                       const MPI_Status *status);

/* A receive begins whose message a probe has taken already. */
void oriel_receive_announce(void);

/* A probe has seen the message, which stays where it is. */
void oriel_receive_peek(oriel_context_t *context, oriel_receive_t *receive,
                        const MPI_Status *status);

/* Nobody will hear what it matches, as when its request is freed. */
void oriel_receive_abandon(oriel_context_t *context, oriel_receive_t *receive, bool may_match);

/* A send that was counted may never arrive. */
void oriel_sends_doubt(void);

#endif
