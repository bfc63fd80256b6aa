#include "blocks.h"

#include "shmem/arena.h"
#include "shmem/block_cache.h"
#include "shmem/huge.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MIB = 1 << 20, CACHED_MAX = 128 << 10, CACHES = 64, LIVE = 0 };

/* From this size on glibc maps each block afresh, so programs expect calloc and realloc to leave
 * untouched pages alone. */
enum { SPARSE_MIN = 32 * MIB };

#define LARGEST ((size_t)1 << 56)
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

oriel_store_t oriel_heap_store = {.lock = PTHREAD_MUTEX_INITIALIZER, .number = ORIEL_STORE_HEAP};
atomic_bool oriel_heap_regions[ORIEL_HEAP_REGIONS];

static int64_t keep, page;
static oriel_arena_t arena;
static oriel_block_cache_t caches[CACHES];
static THREAD_LOCAL oriel_block_cache_t *own_cache;
/* MPI libraries hook mmap and madvise, and a hook may allocate. */
static THREAD_LOCAL volatile bool is_inside;

void oriel_heap_start(int64_t cap)
{
    keep = cap;
    page = getpagesize();
    arena.store = &oriel_heap_store;
    arena.keep = &keep;
    arena.page = &page;
    arena.smallest_segment = 16 * MIB;
}

static int enter(void)
{
    int error = errno;
    is_inside = true;
    pthread_mutex_lock(&oriel_heap_store.lock);
    return error;
}

static void leave(int error)
{
    pthread_mutex_unlock(&oriel_heap_store.lock);
    is_inside = false;
    errno = error;
}

static oriel_block_cache_t *cache(void)
{
    static atomic_uint threads;
    if (ORIEL_UNLIKELY(own_cache == NULL))
        own_cache = &caches[atomic_fetch_add(&threads, 1) % CACHES];
    return own_cache;
}

static void release(oriel_mem_block_t *block)
{
    int error = enter();
    oriel_arena_free(&arena, block);
    leave(error);
}

/* A new block, with up to `spare` free bytes left above it. */
static oriel_mem_block_t *take_block(int64_t size, int64_t alignment, int64_t spare)
{
    const char *cause;
    int error = enter();
    oriel_mem_block_t *block = oriel_arena_alloc(&arena, size + spare, alignment, 0, &cause);
    if (block != NULL) {
        if (spare > 0)
            oriel_arena_resize(&arena, block, size, true);
        oriel_store_relaxed(&block->tag, LIVE);
        oriel_store_relaxed(oriel_heap_region(oriel_pointer(block->start)), true);
    }
    leave(error);
    return block;
}

static void clear(const oriel_mem_block_t *block)
{
    if (block->size < SPARSE_MIN) {
        oriel_arena_clear(&arena, block, false);
        return;
    }
    int error = enter();
    oriel_arena_clear(&arena, block, true);
    leave(error);
}

/* Nobody can map a forked child's memory, so glibc serves all of its requests. */
static bool serves(size_t size)
{
    return size < LARGEST && !is_inside && !oriel_heap_store.is_in_child;
}

void *oriel_heap_alloc(size_t wanted, size_t alignment, bool is_zeroed)
{
    if (!serves(wanted | alignment))
        return NULL;
    int64_t size = oriel_round_up((int64_t)wanted, ORIEL_ARENA_GRAIN);
    bool may_cache = size <= CACHED_MAX && keep >= 8 * MIB;
    oriel_mem_block_t *block = may_cache ? oriel_block_cache_swap(cache(), size, NULL) : NULL;
    if (block != NULL && block->size == size && (block->start & (alignment - 1)) == 0) {
        oriel_store_relaxed(&block->tag, LIVE);
        if (is_zeroed)
            memset(oriel_pointer(block->start), 0, (size_t)size);
    } else {
        if (block != NULL)
            release(block);
        if ((block = take_block(size, oriel_max((int64_t)alignment, ORIEL_ARENA_GRAIN), 0)) == NULL)
            return NULL;
        if (is_zeroed)
            clear(block);
    }
    if (may_cache)
        oriel_block_cache_track(cache(), block);
    return oriel_pointer(block->start);
}

static const oriel_segment_t *segment_of(const void *base)
{
    return oriel_store_find(&oriel_heap_store, oriel_address(base), 0);
}

static bool holds(const void *base)
{
    return segment_of(base) != NULL;
}

/* The live block at an address in the heap's segments. NULL means that the program unmapped these
 * pages, and the usual heap has put a block there since. Called with the lock held. */
static oriel_mem_block_t *find(const void *base)
{
    oriel_mem_block_t *block = oriel_arena_find(&arena, base);
    if (block != NULL && oriel_load_relaxed(&block->tag) == LIVE)
        return block;
    if (oriel_segment_is_replaced(segment_of(base), oriel_address(base), 1))
        return NULL;
    leave(0);
    fprintf(stderr, "oriel: %p lies in the shared heap, but was freed or never allocated\n", base);
    abort();
}

static size_t size_of(const oriel_mem_block_t *block)
{
    return block == NULL ? 0 : (size_t)block->size;
}

bool oriel_heap_free(void *base)
{
    if (is_inside)
        return holds(base); /* leaks it: this thread already holds the lock */
    oriel_mem_block_t *block = oriel_block_cache_claim(cache(), base);
    if (block != NULL) {
        oriel_arena_reset(&arena, block);
        if ((block = oriel_block_cache_swap(cache(), block->size, block)) != NULL)
            release(block);
        return true;
    }
    if (!holds(base))
        return false;
    int error = enter();
    if ((block = find(base)) != NULL)
        oriel_arena_free(&arena, block);
    leave(error);
    return block != NULL;
}

size_t oriel_heap_size(const void *base)
{
    if (!holds(base))
        return 0;
    if (is_inside)
        return size_of(find(base));
    int error = enter();
    size_t size = size_of(find(base));
    leave(error);
    return size;
}

void *oriel_heap_resize(void *base, size_t wanted)
{
    if (wanted >= LARGEST || is_inside)
        return NULL;
    int64_t size = oriel_round_up((int64_t)wanted, ORIEL_ARENA_GRAIN);
    int error = enter();
    oriel_mem_block_t *old = find(base);
    bool needs_huge_pages = size >= oriel_huge_size(page) &&
                            (oriel_load_relaxed(&old->segment->kind) & ORIEL_SEGMENT_HUGE) == 0;
    bool is_done = !needs_huge_pages && oriel_arena_resize(&arena, old, size, false);
    leave(error);
    if (is_done || !serves(wanted))
        return is_done ? base : NULL;
    /* With room to grow, a block that keeps growing is copied only now and then. */
    oriel_mem_block_t *block = take_block(size, ORIEL_ARENA_GRAIN, size);
    if (block == NULL)
        return NULL;
    int64_t used = oriel_min(old->size, size);
    if (used < SPARSE_MIN) {
        memcpy(oriel_pointer(block->start), base, (size_t)used);
    } else {
        clear(block);
        oriel_store_copy(&oriel_heap_store, old->segment, old->start, used,
                         oriel_pointer(block->start));
        errno = error;
    }
    release(old);
    return oriel_pointer(block->start);
}
