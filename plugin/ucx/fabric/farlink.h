/* Messages as UCX's active messages, put back in order, and the duty of polling each worker. All
 * under the engine's lock. */
#ifndef ORIEL_UCX_FABRIC_FARLINK_H
#define ORIEL_UCX_FABRIC_FARLINK_H

#include "fabric/message.h"

/* Starts UCX for a job of about `ranks` processes, and makes this process's addresses, once. */
oriel_status_t oriel_farlink_start(int ranks, oriel_receive_fn *receive);

void oriel_farlink_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message);

/* Why a worker has to be polled. */
typedef enum oriel_errand {
    ORIEL_ERRAND_REPLY,    /* it will come by itself, and whoever wants it will wait */
    ORIEL_ERRAND_TRANSFER, /* the card has it, but its end should be noticed */
    ORIEL_ERRAND_SEND,     /* it moves only while the worker is polled */
    ORIEL_ERRANDS
} oriel_errand_t;

void oriel_farlink_count(oriel_side_t side, oriel_errand_t errand, int change);

/* Closes the endpoints, once what they hold has left, and forgets the addresses. Never blocks. */
void oriel_farlink_disconnect(oriel_process_t *process);

#endif
