/* The large blocks, which lie in a store that neighbours can map. Thread-safe; errno is kept. */
#ifndef ORIEL_HEAP_BLOCKS_H
#define ORIEL_HEAP_BLOCKS_H

#include "shmem/store.h"

enum { ORIEL_HEAP_REGION_BITS = 26, ORIEL_HEAP_REGIONS = 1 << 16 };

extern ORIEL_HIDDEN oriel_store_t oriel_heap_store;
/* Whether a block has ever started in a region, whose number wraps around. A region is as large as
 * one of glibc's arenas, so few small blocks share one with a large block. */
extern ORIEL_HIDDEN atomic_bool oriel_heap_regions[ORIEL_HEAP_REGIONS];

ORIEL_INLINE atomic_bool *oriel_heap_region(const void *base)
{
    return &oriel_heap_regions[((uintptr_t)base >> ORIEL_HEAP_REGION_BITS) % ORIEL_HEAP_REGIONS];
}

ORIEL_INLINE bool oriel_heap_may_hold(const void *base)
{
    return oriel_load_relaxed(oriel_heap_region(base));
}

/* `keep` is how much freed memory stays for reuse. */
void oriel_heap_start(int64_t keep);

/* `alignment` is a power of two. NULL means that the usual heap must serve the request. */
void *oriel_heap_alloc(size_t size, size_t alignment, bool is_zeroed);
/* These two give false and 0 for an address that is not this heap's. Like glibc, they abort over
 * one that lies in it but is no live block. */
bool oriel_heap_free(void *base);
size_t oriel_heap_size(const void *base);
/* Resizes a block of this heap, or moves it within the heap. NULL leaves it as it was. */
void *oriel_heap_resize(void *base, size_t size);

#endif
