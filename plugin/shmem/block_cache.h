/* A small cache of free blocks in front of an arena, like glibc's tcache. A block that is freed and
 * asked for again takes no lock. The arena still counts a cached block as live. Thread-safe. */
#ifndef ORIEL_SHMEM_BLOCK_CACHE_H
#define ORIEL_SHMEM_BLOCK_CACHE_H

#include "shmem/block.h"

/* A bin holds one block. Sizes are spread over 13 bins because twelve successive powers of two then
 * all get different ones. */
enum { ORIEL_BLOCK_CACHE_BINS = 13, ORIEL_BLOCK_CACHE_HINT_BITS = 5 };

/* The tag of a block while it is in a cache. */
enum { ORIEL_BLOCK_CACHED = -1 };

/* All zeros is empty. */
typedef struct oriel_block_cache {
    _Alignas(ORIEL_CACHE_LINE) _Atomic(oriel_mem_block_t *) bins[ORIEL_BLOCK_CACHE_BINS];
    /* Recently allocated blocks, hashed by address, so that a free finds its record without the
     * arena's lock. An entry may be out of date. */
    _Atomic(oriel_mem_block_t *) hints[1 << ORIEL_BLOCK_CACHE_HINT_BITS];
} oriel_block_cache_t;

ORIEL_INLINE _Atomic(oriel_mem_block_t *) *oriel_block_cache_hint(oriel_block_cache_t *cache,
                                                                  int64_t start)
{
    return &cache->hints[oriel_mem_block_hash(start, ORIEL_BLOCK_CACHE_HINT_BITS)];
}

/* Puts `block`, or NULL, in the bin for `size`. The caller then owns the block that was there,
 * which may have another size. */
ORIEL_INLINE oriel_mem_block_t *oriel_block_cache_swap(oriel_block_cache_t *cache, int64_t size,
                                                       oriel_mem_block_t *block)
{
    if (block != NULL)
        oriel_store_relaxed(&block->tag, ORIEL_BLOCK_CACHED);
    return atomic_exchange(&cache->bins[(uint32_t)size / ORIEL_CACHE_LINE % ORIEL_BLOCK_CACHE_BINS],
                           block);
}

/* Lets oriel_block_cache_claim find a block that is being handed out. */
ORIEL_INLINE void oriel_block_cache_track(oriel_block_cache_t *cache, oriel_mem_block_t *block)
{
    oriel_store_release(&block->tracked, block->start);
    oriel_store_release(oriel_block_cache_hint(cache, block->start), block);
}

/* The tracked block at `base`, which is being freed, or NULL if the arena must look it up. Records
 * are never unmapped, so even one from an outdated hint can be read. */
ORIEL_INLINE oriel_mem_block_t *oriel_block_cache_claim(oriel_block_cache_t *cache,
                                                        const void *base)
{
    oriel_mem_block_t *block =
        oriel_load_acquire(oriel_block_cache_hint(cache, oriel_address(base)));
    if (block == NULL || base == NULL || oriel_load_acquire(&block->tracked) != oriel_address(base))
        return NULL;
    oriel_store_relaxed(&block->tracked, 0);
    return block;
}

#endif
