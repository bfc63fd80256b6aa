/* Messages as UCX's active messages, put back in order, and the callback of polling each worker.
 * All under the engine's lock. */
#ifndef ORIEL_UCX_TRANSPORT_UCP_H
#define ORIEL_UCX_TRANSPORT_UCP_H

#include "transport/message.h"

/* Starts UCX for a job of about `ranks` processes, and makes this process's addresses, once. */
oriel_status_t oriel_ucp_start(int ranks, oriel_receive_fn *receive);

void oriel_ucp_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message);

/* Why a worker has to be polled. */
typedef enum oriel_outstanding {
    ORIEL_OUTSTANDING_REPLY,    /* it will come by itself, and whoever wants it will wait */
    ORIEL_OUTSTANDING_TRANSFER, /* the card has it, but its end should be noticed */
    ORIEL_OUTSTANDING_SEND,     /* it moves only while the worker is polled */
    ORIEL_OUTSTANDING_KINDS
} oriel_outstanding_t;

void oriel_ucp_count(oriel_side_t side, oriel_outstanding_t kind, int change);

/* Closes the endpoints, once what they hold has left, and forgets the addresses. Never blocks. */
void oriel_ucp_disconnect(oriel_process_t *process);

#endif
