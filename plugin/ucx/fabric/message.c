#include "fabric/message.h"

#include <stdlib.h>

/* Two sizes, so that a few operations for each of many targets hold little memory. */
enum { SMALL = 1024, SPARES = 24 };

static struct {
    oriel_message_t *first;
    int count;
} spares[2];

oriel_message_t *oriel_message_new(int64_t capacity)
{
    bool is_large = capacity > SMALL;
    oriel_message_t *message = spares[is_large].first;
    if (message != NULL) {
        spares[is_large].first = message->next;
        spares[is_large].count--;
    } else {
        capacity = is_large ? ORIEL_NETWORK_MESSAGE_MAX : SMALL;
        message = oriel_must(malloc(sizeof *message + (size_t)capacity));
        message->capacity = capacity;
    }
    message->length = 0;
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
    if (spares[is_large].count == SPARES) {
        free(message);
        return;
    }
    message->next = spares[is_large].first;
    spares[is_large].first = message;
    spares[is_large].count++;
}

void oriel_queue_push(oriel_queue_t *queue, oriel_message_t *message)
{
    message->next = NULL;
    *(queue->first == NULL ? &queue->first : &queue->last->next) = message;
    queue->last = message;
}

oriel_message_t *oriel_queue_pop(oriel_queue_t *queue)
{
    oriel_message_t *message = queue->first;
    if (message != NULL)
        queue->first = message->next;
    return message;
}
