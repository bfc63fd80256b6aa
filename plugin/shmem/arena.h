/* An allocator over a store's segments: segregated fits, with adjacent free blocks merged at once.
 * Its records lie outside the memory that it hands out. Freed pages stay resident up to a cap, past
 * which those freed longest ago go back to the system. Every caller holds the store's lock. */
#ifndef ORIEL_SHMEM_ARENA_H
#define ORIEL_SHMEM_ARENA_H

#include "shmem/block.h"

enum {
    ORIEL_ARENA_GRAIN = ORIEL_CACHE_LINE,
    ORIEL_ARENA_STEPS = 8, /* classes of size in each power of two */
    ORIEL_ARENA_CLASSES = 64 * ORIEL_ARENA_STEPS,
};

/* The free blocks in all the segments of one kind. */
typedef struct oriel_bins {
    int64_t mapped;
    uint64_t occupied[ORIEL_ARENA_CLASSES / 64];
    oriel_mem_block_t *classes[ORIEL_ARENA_CLASSES];
} oriel_bins_t;

/* A new one has its first four fields set, and is otherwise zeros. */
typedef struct oriel_arena {
    oriel_store_t *store;
    const int64_t *keep; /* the cap, in bytes */
    const int64_t *page;
    int64_t smallest_segment;
    int64_t kept;
    oriel_mem_block_t *oldest, *newest;
    oriel_mem_blocks_t blocks;
    oriel_bins_t bins[ORIEL_SEGMENT_KINDS];
} oriel_arena_t;

/* `size` and `alignment` are multiples of the grain, and below 2^61. A block of a huge page or more
 * adds ORIEL_SEGMENT_HUGE to `kind`. Gives NULL and a cause on failure. */
oriel_mem_block_t *oriel_arena_alloc(oriel_arena_t *arena, int64_t size, int64_t alignment,
                                     int kind, const char **cause);
void oriel_arena_free(oriel_arena_t *arena, oriel_mem_block_t *block);

/* Zeroes a block that was just allocated, touching only pages that may hold something. If
 * `may_discard`, it gives those back instead; otherwise it needs no lock. */
void oriel_arena_clear(oriel_arena_t *arena, const oriel_mem_block_t *block, bool may_discard);

/* Undoes the program's mmap and mprotect on a block, as freeing it does. Needs no lock. */
static inline void oriel_arena_reset(const oriel_arena_t *arena, const oriel_mem_block_t *block)
{
    if (ORIEL_UNLIKELY(oriel_load_relaxed(&block->segment->is_altered)))
        oriel_store_reset(arena->store, block->segment, block->start, block->size);
}

/* Gives a live block another size where it lies, or returns false. `is_unused` says that it has
 * not been written since oriel_arena_alloc. */
bool oriel_arena_resize(oriel_arena_t *arena, oriel_mem_block_t *block, int64_t size,
                        bool is_unused);

/* The live block that starts at `base`, or NULL. */
static inline oriel_mem_block_t *oriel_arena_find(const oriel_arena_t *arena, const void *base)
{
    return oriel_mem_blocks_find(&arena->blocks, oriel_address(base));
}

#endif
