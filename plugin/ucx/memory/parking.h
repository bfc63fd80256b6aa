/* A short cut past an arena and its lock, for a block that is freed and asked for again. Freed
 * blocks wait here by size, still live as far as the arena knows. Thread-safe. */
#ifndef ORIEL_UCX_MEMORY_PARKING_H
#define ORIEL_UCX_MEMORY_PARKING_H

#include "memory/chunk.h"

/* Modulo 13, twelve successive powers of two all differ. */
enum { ORIEL_PARKING_SPACES = 13, ORIEL_PARKING_HINT_BITS = 5 };

/* The tag of a block that waits here. */
enum { ORIEL_PARKED = -1 };

/* All zeros is empty. */
typedef struct oriel_parking {
    _Alignas(ORIEL_CACHE_LINE) _Atomic(oriel_chunk_t *) spaces[ORIEL_PARKING_SPACES];
    _Atomic(oriel_chunk_t *) hints[1 << ORIEL_PARKING_HINT_BITS]; /* by address; may be stale */
} oriel_parking_t;

ORIEL_INLINE _Atomic(oriel_chunk_t *) *oriel_parking_hint(oriel_parking_t *parking, int64_t start)
{
    return &parking->hints[oriel_chunk_hash(start, ORIEL_PARKING_HINT_BITS)];
}

/* Puts `chunk`, or NULL, in the space for `size`. The caller then owns whatever was there, which
 * may have another size. */
ORIEL_INLINE oriel_chunk_t *oriel_parking_swap(oriel_parking_t *parking, int64_t size,
                                               oriel_chunk_t *chunk)
{
    if (chunk != NULL)
        oriel_poke(&chunk->tag, ORIEL_PARKED);
    return atomic_exchange(
        &parking->spaces[(uint32_t)size / ORIEL_CACHE_LINE % ORIEL_PARKING_SPACES], chunk);
}

/* Lets oriel_parking_claim find a block that is being handed out. */
ORIEL_INLINE void oriel_parking_note(oriel_parking_t *parking, oriel_chunk_t *chunk)
{
    oriel_release(&chunk->noted, chunk->start);
    oriel_release(oriel_parking_hint(parking, chunk->start), chunk);
}

/* The noted block at `base`, which is being freed, or NULL if the arena must be asked. A record is
 * never unmapped, so even a stale hint can be read. */
ORIEL_INLINE oriel_chunk_t *oriel_parking_claim(oriel_parking_t *parking, const void *base)
{
    oriel_chunk_t *chunk = oriel_acquire(oriel_parking_hint(parking, oriel_address(base)));
    if (chunk == NULL || base == NULL || oriel_acquire(&chunk->noted) != oriel_address(base))
        return NULL;
    oriel_poke(&chunk->noted, 0);
    return chunk;
}

#endif
