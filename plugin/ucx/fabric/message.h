/* Buffers for messages, and queues of them. Used under the progress lock. */
#ifndef ORIEL_UCX_FABRIC_MESSAGE_H
#define ORIEL_UCX_FABRIC_MESSAGE_H

#include "fabric/process.h"

/* Goes with each message through UCX, which keeps no order. */
typedef struct oriel_envelope {
    uint64_t sender, sequence;
} oriel_envelope_t;

struct oriel_message {
    oriel_message_t *next;
    oriel_process_t *process;
    oriel_envelope_t envelope;
    int64_t length, capacity;
    char data[];
};

/* An empty message with room for `capacity` bytes, at most ORIEL_NETWORK_MESSAGE_MAX. */
oriel_message_t *oriel_message_new(int64_t capacity);
oriel_message_t *oriel_message_copy(const void *data, int64_t length, int64_t capacity);
void oriel_message_free(oriel_message_t *message);

void oriel_queue_push(oriel_queue_t *queue, oriel_message_t *message);
/* The oldest message, or NULL. */
oriel_message_t *oriel_queue_pop(oriel_queue_t *queue);

#endif
