/* A chunk is the record of one of an arena's blocks. Here are the records, and the index that finds
 * one by its address. They lie outside the memory that they describe, and come from mmap, never
 * from malloc. */
#ifndef ORIEL_UCX_MEMORY_CHUNK_H
#define ORIEL_UCX_MEMORY_CHUNK_H

#include "memory/store.h"

typedef struct oriel_chunk {
    int64_t start, size;
    bool is_free;
    atomic_int tag;                      /* of a live block: its owner's own */
    _Atomic(int64_t) noted;              /* its start while a parking may claim it, or else 0 */
    struct oriel_chunk *previous, *next; /* in a list of free or spare ones */
    struct oriel_chunk *chain;           /* in the index */
    struct oriel_chunk *below, *above;   /* its neighbours in the segment */
    oriel_segment_t *segment;
    int64_t forks; /* of a live block: the store's count when it was handed out */
    /* Of a block that is free or just handed out: its whole pages outside this range are not
     * resident, and read as zeros. */
    int64_t warm_start, warm_end;
    struct oriel_chunk *older, *newer; /* among the free blocks with such pages */
} oriel_chunk_t;

/* All zeros is empty. The caller serialises access. */
typedef struct oriel_chunks {
    oriel_chunk_t **buckets;
    int bits;
    int64_t indexed;
    oriel_chunk_t *spare, *fresh;
    int64_t spares, fresh_count;
} oriel_chunks_t;

/* Makes sure of `count` more records, and of room in the index. False if there is no memory. */
bool oriel_chunks_reserve(oriel_chunks_t *blocks, int count);
/* A record that was reserved. Its fields are stale. */
oriel_chunk_t *oriel_chunks_new(oriel_chunks_t *blocks);
void oriel_chunks_delete(oriel_chunks_t *blocks, oriel_chunk_t *block);

void oriel_chunks_index(oriel_chunks_t *blocks, oriel_chunk_t *block);
void oriel_chunks_unindex(oriel_chunks_t *blocks, oriel_chunk_t *block);

static inline uint64_t oriel_chunk_hash(int64_t start, int bits)
{
    return (uint64_t)start * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline oriel_chunk_t **oriel_chunks_bucket(const oriel_chunks_t *blocks, int64_t start)
{
    return &blocks->buckets[oriel_chunk_hash(start, blocks->bits)];
}

static inline oriel_chunk_t *oriel_chunks_find(const oriel_chunks_t *blocks, int64_t start)
{
    oriel_chunk_t *block = blocks->buckets == NULL ? NULL : *oriel_chunks_bucket(blocks, start);
    while (block != NULL && block->start != start)
        block = block->chain;
    return block;
}

#endif
