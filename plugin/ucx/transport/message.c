#include "transport/message.h"

#include <stdlib.h>
#include <string.h>

/* Two sizes, so that a few operations for each of many targets hold little memory. */
enum { SMALL = 1024, SPARES = 24 };

oriel_receive_fn *oriel_receive;

static struct {
    int count;
    oriel_message_t *messages[SPARES];
} spares[2];

oriel_message_t *oriel_message_new(int64_t capacity)
{
    bool is_large = capacity > SMALL;
    oriel_message_t *message;
    if (spares[is_large].count > 0) {
        message = spares[is_large].messages[--spares[is_large].count];
    } else {
        capacity = is_large ? ORIEL_NETWORK_MESSAGE_MAX : SMALL;
        message = oriel_must(malloc(sizeof *message + (size_t)capacity));
        message->capacity = capacity;
    }
    message->length = 0;
    message->completion = NULL;
    message->parts[1].iov_len = 0;
    return message;
}

oriel_message_t *oriel_message_copy(const void *data, int64_t length, int64_t capacity)
{
    oriel_message_t *message = oriel_message_new(capacity);
    memcpy(message->data, data, (size_t)length);
    message->length = length;
    return message;
}

void oriel_message_free(oriel_message_t *message)
{
    bool is_large = message->capacity > SMALL;
    if (spares[is_large].count == SPARES)
        free(message);
    else
        spares[is_large].messages[spares[is_large].count++] = message;
}

void oriel_message_queue(ucs_list_link_t *queue, oriel_message_t *message)
{
    ucs_list_add_tail(queue, &message->link);
    if (message->completion != NULL)
        atomic_fetch_add(&message->completion->pending, 1);
}

void oriel_message_complete(oriel_message_t *message)
{
    if (message->completion != NULL)
        atomic_fetch_sub(&message->completion->pending, 1);
    oriel_message_free(message);
}
