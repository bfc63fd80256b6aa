#include "data/landing.h"

#include "base/config.h"

#include <stdlib.h>

static oriel_site_t *site_at(const oriel_landing_t *landing, uint32_t position)
{
    return &landing->sites[position & (landing->capacity - 1)];
}

void oriel_landing_expect(oriel_landing_t *landing, oriel_site_t site)
{
    if (ORIEL_UNLIKELY(landing->end - landing->first == landing->capacity)) {
        oriel_landing_t old = *landing;
        landing->capacity = old.capacity == 0 ? 4 : 2 * old.capacity;
        landing->sites = oriel_must(calloc(landing->capacity, sizeof site));
        for (uint32_t position = old.first; position != old.end; position++)
            *site_at(landing, position) = *site_at(&old, position);
        free(old.sites);
    }
    *site_at(landing, landing->end++) = site;
}

/* With no `data`, passes over the sites and leaves them as they are. */
static bool land(oriel_landing_t *landing, const char *data, int64_t length)
{
    for (int64_t done = 0; done < length; landing->first++) {
        if (landing->first == landing->end)
            return false;
        const oriel_site_t *site = site_at(landing, landing->first);
        const oriel_piece_t *piece = &site->piece;
        if (piece->length * piece->rows > length - done)
            return false;
        if (data != NULL)
            site->copy(oriel_pointer(piece->start), piece->stride, data + done, piece->length,
                       piece->length, piece->rows);
        done += piece->length * piece->rows;
    }
    return true;
}

static void add_refusal(oriel_refusal_t *refusal, const char *data)
{
    oriel_refusal_t added;
    memcpy(&added, data, sizeof added);
    if (refusal->issuers == 0)
        *refusal = added;
    refusal->issuers |= added.issuers;
}

bool oriel_landing_deliver(oriel_landing_t *landing, const char *chunks, size_t length,
                           oriel_refusal_t *refusal)
{
    oriel_chunk_t chunk;
    while (length >= sizeof chunk) {
        memcpy(&chunk, chunks, sizeof chunk);
        const char *data = chunk.kind == ORIEL_CHUNK_SKIPPED ? NULL : chunks + sizeof chunk;
        size_t taken = sizeof chunk;
        taken += data == NULL ? 0 : (size_t)oriel_round_up(chunk.length, ORIEL_WIRE_UNIT);
        if (taken > length)
            return false;
        if (chunk.kind != ORIEL_CHUNK_REFUSAL) {
            if (!land(landing, data, chunk.length))
                return false;
        } else if (chunk.length == sizeof *refusal) {
            add_refusal(refusal, data);
        }
        chunks += taken;
        length -= taken;
    }
    return length == 0;
}
