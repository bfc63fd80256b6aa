/* Buffers for messages. Used under the engine's lock. */
#ifndef ORIEL_UCX_TRANSPORT_MESSAGE_H
#define ORIEL_UCX_TRANSPORT_MESSAGE_H

#include "transport/process.h"

#include <sys/uio.h>

/* Goes with each message through UCX, which keeps no order. */
typedef struct oriel_envelope {
    uint64_t sender, sequence;
} oriel_envelope_t;

/* Counts the sends that were given it and have not completed. A send completes when it, and every
 * earlier one to that process from that side, has left this process. All zeros is none. */
typedef struct oriel_completion {
    atomic_int pending;
} oriel_completion_t;

typedef struct oriel_message {
    ucs_list_link_t link; /* for whoever holds it */
    oriel_process_t *process;
    oriel_side_t side;
    oriel_envelope_t envelope;
    oriel_completion_t *completion; /* of its send, or NULL */
    bool has_left;
    /* Through UCX, bytes of the sender's may follow the data without being copied here. They are in
     * use until its send completes. The first part is filled in as it is sent. */
    struct iovec parts[2];
    int64_t length, capacity;
    char data[];
} oriel_message_t;

/* Takes each message that arrives, under the engine's lock. The bytes last only for the call. */
typedef void oriel_receive_fn(const char *message, int64_t length);
extern ORIEL_HIDDEN oriel_receive_fn *oriel_receive; /* set as the device starts */

/* An empty message with room for `capacity` bytes, at most ORIEL_NETWORK_MESSAGE_MAX. */
oriel_message_t *oriel_message_new(int64_t capacity);
oriel_message_t *oriel_message_copy(const void *data, int64_t length, int64_t capacity);
void oriel_message_free(oriel_message_t *message);

/* For a message that cannot leave at once: the first adds it to a queue, and the second completes
 * its send and frees it. */
void oriel_message_queue(ucs_list_link_t *queue, oriel_message_t *message);
void oriel_message_complete(oriel_message_t *message);

static inline bool oriel_completion_is_done(const oriel_completion_t *completion)
{
    return oriel_load_acquire(&completion->pending) == 0;
}

/* Takes the first message off a list, or gives NULL. */
static inline oriel_message_t *oriel_message_pop(ucs_list_link_t *list)
{
    return ucs_list_is_empty(list) ? NULL : ucs_list_extract_head(list, oriel_message_t, link);
}

#endif
