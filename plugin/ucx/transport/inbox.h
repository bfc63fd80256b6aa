/* A process's inbox in shared memory: many neighbours write, and the owner reads, in order. A short
 * message shares a cache line with its header; a long one goes through a ring of bytes. */
#ifndef ORIEL_UCX_TRANSPORT_INBOX_H
#define ORIEL_UCX_TRANSPORT_INBOX_H

#include "base/util.h"

enum {
    ORIEL_INBOX_SLOTS = 256,
    ORIEL_INBOX_INLINE = 120,
    ORIEL_INBOX_BYTES = 256 << 10,
    ORIEL_INBOX_MESSAGE_MAX = 32 << 10
};

typedef struct oriel_slot {
    _Alignas(128) _Atomic(uint32_t) turn; /* its position plus one, once it is written */
    uint32_t length;
    union {
        char data[ORIEL_INBOX_INLINE];
        uint32_t at; /* the position of a long message */
    };
} oriel_slot_t;

/* All zeros is empty. Each mark holds a slot position above a byte position. */
typedef struct oriel_inbox {
    _Alignas(128) _Atomic(uint64_t) claimed;
    _Atomic(uint64_t) seen; /* the writers' copy of `consumed`, which saves them a cache miss */
    _Alignas(128) _Atomic(uint64_t) consumed;
    oriel_slot_t slots[ORIEL_INBOX_SLOTS];
    char bytes[ORIEL_INBOX_BYTES];
} oriel_inbox_t;

/* Adds a message, or returns false if there is no room yet. */
bool oriel_inbox_push(oriel_inbox_t *ring, const void *message, uint32_t length);

/* For one reader at a time: the oldest message or NULL, and then its removal. */
const char *oriel_inbox_front(oriel_inbox_t *ring, uint32_t *length);
void oriel_inbox_pop(oriel_inbox_t *ring);

static inline bool oriel_inbox_has_message(oriel_inbox_t *ring)
{
    uint32_t next = (uint32_t)(oriel_load_relaxed(&ring->consumed) >> 32);
    return oriel_load_acquire(&ring->slots[next % ORIEL_INBOX_SLOTS].turn) == next + 1;
}

static inline bool oriel_inbox_is_drained(oriel_inbox_t *ring)
{
    return oriel_load_relaxed(&ring->consumed) == oriel_load_relaxed(&ring->claimed);
}

#endif
