#include "route/hatch.h"

static bool try_latch(oriel_hatch_t *hatch)
{
    return !atomic_exchange_explicit(&hatch->is_latched, true, memory_order_acquire);
}

void oriel_hatch_open(oriel_stream_t *stream)
{
    if (oriel_peek(&stream->hatch.is_open))
        return;
    stream->hatch.length = stream->batch->length;
    oriel_release(&stream->hatch.is_open, true);
}

void oriel_hatch_shut_slowly(oriel_stream_t *stream)
{
    oriel_hatch_t *hatch = &stream->hatch;
    /* Threads that see this go to the engine's lock, so only one that is inside is waited for. */
    oriel_poke(&hatch->is_open, false);
    for (unsigned attempts = 0; !try_latch(hatch);)
        oriel_back_off(&attempts);
    stream->written += (uint64_t)(stream->batch->length - hatch->length);
    stream->unflushed |= hatch->issuers;
    hatch->issuers = 0;
    oriel_release(&hatch->is_latched, false);
}

bool oriel_hatch_try(oriel_stream_t *stream, oriel_action_t action, int issuer, int64_t offset,
                     const oriel_access_t *access)
{
    oriel_hatch_t *hatch = &stream->hatch;
    if (!try_latch(hatch))
        return false;
    int64_t length =
        (int64_t)sizeof(oriel_record_t) + oriel_round_up(access->bytes, ORIEL_WIRE_UNIT);
    oriel_message_t *batch = oriel_acquire(&hatch->is_open) ? stream->batch : NULL;
    bool fits =
        batch != NULL && batch->length + length <= oriel_min(batch->capacity, stream->limit);
    if (ORIEL_LIKELY(fits)) {
        oriel_record_t record = oriel_record_begin(action, issuer, access);
        record.length = (uint32_t)access->bytes;
        record.start = offset;
        char *end = batch->data + batch->length + length;
        memset(end - ORIEL_WIRE_UNIT, 0, ORIEL_WIRE_UNIT);
        oriel_copy(mempcpy(end - length, &record, sizeof record), access->origin.address,
                   access->bytes);
        batch->length += length;
        hatch->issuers |= UINT64_C(1) << issuer;
    }
    oriel_release(&hatch->is_latched, false);
    return fits;
}
