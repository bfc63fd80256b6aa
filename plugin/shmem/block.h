/* The records of an arena's blocks, and a hash table that finds one by its address. Records lie
 * outside the memory that they describe, so a stray store cannot corrupt them. They come from mmap,
 * because the shared heap cannot call malloc. */
#ifndef ORIEL_SHMEM_BLOCK_H
#define ORIEL_SHMEM_BLOCK_H

#include "shmem/store.h"

typedef struct oriel_mem_block {
    int64_t start, size;
    bool is_free;
    atomic_int tag;                          /* of a live block: for the arena's user to set */
    _Atomic(int64_t) tracked;                /* its start while a cache tracks it, or else 0 */
    struct oriel_mem_block *previous, *next; /* in a list of free or spare ones */
    struct oriel_mem_block *chain;           /* in the index */
    struct oriel_mem_block *below, *above;   /* the adjacent blocks */
    oriel_segment_t *segment;
    int64_t forks; /* of a live block: the store's count when it was handed out */
    /* Of a block that is free or just handed out: its whole pages outside this range are not
     * resident, and read as zeros. */
    int64_t dirty_start, dirty_end;
    struct oriel_mem_block *older, *newer; /* among the free blocks with such pages */
} oriel_mem_block_t;

/* All zeros is empty. The caller serialises access. */
typedef struct oriel_mem_blocks {
    oriel_mem_block_t **buckets;
    int bits;
    int64_t indexed;
    oriel_mem_block_t *spare, *fresh;
    int64_t spares, fresh_count;
} oriel_mem_blocks_t;

/* Reserves `count` records and room in the index, or gives false if there is no memory. */
bool oriel_mem_blocks_reserve(oriel_mem_blocks_t *blocks, int count);
/* Takes a reserved record. The caller must set its fields. */
oriel_mem_block_t *oriel_mem_blocks_new(oriel_mem_blocks_t *blocks);
void oriel_mem_blocks_delete(oriel_mem_blocks_t *blocks, oriel_mem_block_t *block);

void oriel_mem_blocks_index(oriel_mem_blocks_t *blocks, oriel_mem_block_t *block);
void oriel_mem_blocks_unindex(oriel_mem_blocks_t *blocks, oriel_mem_block_t *block);

static inline uint64_t oriel_mem_block_hash(int64_t start, int bits)
{
    return (uint64_t)start * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline oriel_mem_block_t **oriel_mem_blocks_bucket(const oriel_mem_blocks_t *blocks,
                                                          int64_t start)
{
    return &blocks->buckets[oriel_mem_block_hash(start, blocks->bits)];
}

static inline oriel_mem_block_t *oriel_mem_blocks_find(const oriel_mem_blocks_t *blocks,
                                                       int64_t start)
{
    oriel_mem_block_t *block =
        blocks->buckets == NULL ? NULL : *oriel_mem_blocks_bucket(blocks, start);
    while (block != NULL && block->start != start)
        block = block->chain;
    return block;
}

#endif
