#include "transport/inbox.h"

#include "data/apply.h"

static uint64_t mark_of(uint32_t slot, uint32_t byte)
{
    return (uint64_t)slot << 32 | byte;
}

static uint32_t slot_of(uint64_t mark)
{
    return (uint32_t)(mark >> 32);
}

static uint32_t bytes_taken(uint32_t length)
{
    return length <= ORIEL_INBOX_INLINE ? 0 : (uint32_t)oriel_round_up(length, ORIEL_CACHE_LINE);
}

static bool fits(uint64_t end, uint64_t consumed)
{
    return slot_of(end) - slot_of(consumed) <= ORIEL_INBOX_SLOTS &&
           (uint32_t)end - (uint32_t)consumed <= ORIEL_INBOX_BYTES;
}

bool oriel_inbox_push(oriel_inbox_t *ring, const void *message, uint32_t length)
{
    uint32_t taken = bytes_taken(length), at;
    uint64_t start = oriel_load_relaxed(&ring->claimed), end;
    do {
        at = (uint32_t)start;
        if (at % ORIEL_INBOX_BYTES + taken > ORIEL_INBOX_BYTES)
            at += ORIEL_INBOX_BYTES - at % ORIEL_INBOX_BYTES; /* a message never wraps */
        end = mark_of(slot_of(start) + 1, at + taken);
        uint64_t seen = oriel_load_acquire(&ring->seen);
        if (!fits(end, seen)) {
            uint64_t consumed = oriel_load_acquire(&ring->consumed);
            if (!fits(end, consumed))
                return false;
            atomic_compare_exchange_strong(&ring->seen, &seen, consumed);
        }
    } while (!atomic_compare_exchange_weak(&ring->claimed, &start, end));

    oriel_slot_t *slot = &ring->slots[slot_of(start) % ORIEL_INBOX_SLOTS];
    if (taken == 0) {
        memcpy(slot->data, message, length);
    } else {
        oriel_copy(&ring->bytes[at % ORIEL_INBOX_BYTES], message, length);
        slot->at = at;
    }
    slot->length = length;
    oriel_store_release(&slot->turn, slot_of(end));
    return true;
}

const char *oriel_inbox_front(oriel_inbox_t *ring, uint32_t *length)
{
    if (!oriel_inbox_has_message(ring))
        return NULL;
    oriel_slot_t *slot =
        &ring->slots[slot_of(oriel_load_relaxed(&ring->consumed)) % ORIEL_INBOX_SLOTS];
    *length = slot->length;
    if (*length <= ORIEL_INBOX_INLINE)
        return slot->data;
    uint32_t at = slot->at % ORIEL_INBOX_BYTES;
    *length = (uint32_t)oriel_min(*length, ORIEL_INBOX_BYTES - at);
    return &ring->bytes[at];
}

void oriel_inbox_pop(oriel_inbox_t *ring)
{
    uint64_t consumed = oriel_load_relaxed(&ring->consumed);
    const oriel_slot_t *slot = &ring->slots[slot_of(consumed) % ORIEL_INBOX_SLOTS];
    uint32_t taken = bytes_taken(slot->length);
    oriel_store_release(
        &ring->consumed,
        mark_of(slot_of(consumed) + 1, taken == 0 ? (uint32_t)consumed : slot->at + taken));
}
