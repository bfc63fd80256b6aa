#include "shmem/pool.h"

#include "shmem/arena.h"
#include "shmem/block_cache.h"
#include "shmem/checked.h"
#include "shmem/checker.h"
#include "shmem/segment.h"
#include "shmem/snapshot.h"

#include <inttypes.h>
#include <sys/sysinfo.h>

enum { MIB = 1 << 20, CACHED_MAX = 32 << 10 };

/* Beside the owners and ORIEL_BLOCK_CACHED: no block, and one that is kept for a forked child. */
enum { NOBODY = -2, CHILD = -3 };

static const int64_t device_keep = 4 * MIB;
static oriel_arena_t program = {.store = &oriel_pool_store,
                                .keep = &oriel_shmem_config.pool_keep,
                                .page = &oriel_shmem_config.page,
                                .smallest_segment = 16 * MIB};
static oriel_arena_t device = {.store = &oriel_pool_store,
                               .keep = &device_keep,
                               .page = &oriel_shmem_config.page,
                               .smallest_segment = 4 * MIB};

static oriel_block_cache_t cache; /* for MPI_Alloc_mem */

/* Under the store's lock: a queue of freed windows' blocks that a forked child may still use. */
static oriel_mem_block_t *first_held, *last_held;

static oriel_arena_t *arena_of(oriel_owner_t owner)
{
    return owner == ORIEL_OWNER_DEVICE ? &device : &program;
}

int64_t oriel_pool_limit(void)
{
    static _Atomic(int64_t) limit;
    struct sysinfo machine;
    if (oriel_load_relaxed(&limit) == 0 && sysinfo(&machine) == 0)
        oriel_store_relaxed(&limit,
                            (int64_t)((machine.totalram + machine.totalswap) * machine.mem_unit));
    return oriel_load_relaxed(&limit);
}

static bool is_too_large(int64_t size, int64_t alignment, const char **cause)
{
    if (oriel_max(size, alignment) <= 16 * MIB || oriel_max(size, alignment) <= oriel_pool_limit())
        return false;
    *cause = "that is more than this machine's memory and swap";
    return true;
}

/* Cached blocks do not count against ORIEL_POOL_KEEP, so a low value turns the cache off. */
static bool may_cache(int64_t size)
{
    return size <= CACHED_MAX && oriel_shmem_config.pool_keep >= 8 * MIB;
}

static int64_t whole_grains(int64_t size)
{
    return oriel_round_up(oriel_max(size, 1), ORIEL_POOL_GRAIN);
}

ORIEL_OUT_OF_LINE static void evict(oriel_mem_block_t *block)
{
    pthread_mutex_lock(&oriel_pool_store.lock);
    oriel_arena_free(&program, block);
    pthread_mutex_unlock(&oriel_pool_store.lock);
}

/* Frees a window's block, unless a child that was forked in its lifetime still maps it. The child
 * would see the next owner's data there, and could write to it. */
static bool free_or_hold(oriel_mem_block_t *block)
{
    if ((oriel_load_relaxed(&block->segment->kind) & ORIEL_SEGMENT_INHERITED) == 0 ||
        !oriel_snapshot_has_child(&oriel_pool_store, block->forks)) {
        oriel_arena_free(&program, block);
        return true;
    }
    oriel_store_relaxed(&block->tag, CHILD);
    block->next = NULL;
    *(first_held != NULL ? &last_held->next : &first_held) = block;
    last_held = block;
    return false;
}

/* Stops at the first block that is still held, which goes to the back of the queue. */
static void free_held(void)
{
    for (oriel_mem_block_t *block; (block = first_held) != NULL;) {
        first_held = block->next;
        if (!free_or_hold(block))
            return;
    }
}

static oriel_mem_block_t *take_block(int64_t size, int64_t alignment, oriel_owner_t owner, int kind,
                                     const char **cause)
{
    pthread_mutex_lock(&oriel_pool_store.lock);
    free_held();
    oriel_mem_block_t *block = oriel_arena_alloc(
        arena_of(owner), whole_grains(size), oriel_max(alignment, ORIEL_POOL_GRAIN), kind, cause);
    if (block != NULL)
        oriel_store_relaxed(&block->tag, owner);
    if (block != NULL && owner == ORIEL_OWNER_SHARED)
        oriel_arena_clear(&program, block, true);
    pthread_mutex_unlock(&oriel_pool_store.lock);
    return block;
}

void *oriel_pool_alloc(int64_t size, int64_t alignment, oriel_owner_t owner, const char **cause)
{
    bool is_window = owner == ORIEL_OWNER_WINDOW || owner == ORIEL_OWNER_SHARED;
    if (is_too_large(size, alignment, cause))
        return NULL;
    oriel_mem_block_t *block =
        take_block(size, alignment, owner, is_window ? ORIEL_SEGMENT_INHERITED : 0, cause);
    if (block == NULL)
        return NULL;
    if (owner != ORIEL_OWNER_PROGRAM)
        oriel_checker_written(oriel_pointer(block->start), size);
    else if (may_cache(size))
        oriel_block_cache_track(&cache, block);
    return oriel_pointer(block->start);
}

/* Returns the owner of the block at `base`, which is negative if no live one starts there. */
static int free_if_owned(void *base, oriel_owner_t owner)
{
    pthread_mutex_lock(&oriel_pool_store.lock);
    oriel_mem_block_t *block = oriel_arena_find(arena_of(owner), base);
    int found = block != NULL ? oriel_load_relaxed(&block->tag) : NOBODY;
    free_held();
    if (found == (int)owner && owner == ORIEL_OWNER_DEVICE)
        oriel_arena_free(&device, block);
    else if (found == (int)owner)
        free_or_hold(block);
    pthread_mutex_unlock(&oriel_pool_store.lock);
    return found;
}

bool oriel_pool_free(void *base, oriel_owner_t owner)
{
    return free_if_owned(base, owner) == (int)owner;
}

void *oriel_pool_make_private(void *base, int64_t size, int64_t alignment)
{
    const char *cause;
    oriel_pool_free(base, ORIEL_OWNER_WINDOW);
    oriel_mem_block_t *block =
        take_block(size, alignment, ORIEL_OWNER_WINDOW, ORIEL_SEGMENT_PRIVATE, &cause);
    return block == NULL ? NULL : oriel_pointer(block->start);
}

static void *alloc_checked(int64_t size, int64_t alignment, const char **cause)
{
    *cause = "malloc has no memory left";
    return is_too_large(size, alignment, cause)
               ? NULL
               : oriel_checked_alloc(size, oriel_max(alignment, ORIEL_POOL_GRAIN));
}

ORIEL_OUT_OF_LINE static oriel_status_t alloc_anew(int64_t size, int64_t alignment, void **base)
{
    const char *cause;
    void *memory = oriel_checked_is_on()
                       ? alloc_checked(size, alignment, &cause)
                       : oriel_pool_alloc(size, alignment, ORIEL_OWNER_PROGRAM, &cause);
    if (memory == NULL)
        return oriel_shmem_config.host->fail(ORIEL_ERR_NO_MEM,
                                             "cannot allocate %" PRId64 " bytes: %s", size, cause);
    *base = memory;
    return ORIEL_OK;
}

oriel_status_t oriel_alloc_mem(int64_t size, int64_t alignment, void **base)
{
    oriel_mem_block_t *block =
        size <= CACHED_MAX ? oriel_block_cache_swap(&cache, whole_grains(size), NULL) : NULL;
    if (block == NULL)
        return alloc_anew(size, alignment, base);
    if (block->size != whole_grains(size) || (block->start & (oriel_max(alignment, 1) - 1)) != 0) {
        evict(block);
        return alloc_anew(size, alignment, base);
    }
    oriel_store_relaxed(&block->tag, ORIEL_OWNER_PROGRAM);
    oriel_block_cache_track(&cache, block);
    *base = oriel_pointer(block->start);
    return ORIEL_OK;
}

ORIEL_OUT_OF_LINE static oriel_status_t free_unclaimed(void *base)
{
    int owner = free_if_owned(base, ORIEL_OWNER_PROGRAM);
    if (owner == ORIEL_OWNER_PROGRAM || oriel_checked_free(base))
        return ORIEL_OK;
    if (owner >= 0)
        return oriel_shmem_config.host->fail(
            ORIEL_ERR_BASE, "%p is a window's memory, which MPI_Win_free frees", base);
    if (!oriel_segment_holds(base, 0) && !oriel_checked_holds(base))
        return ORIEL_DECLINED;
    return oriel_shmem_config.host->fail(ORIEL_ERR_BASE, "%p is not the start of a live allocation",
                                         base);
}

oriel_status_t oriel_free_mem(void *base)
{
    oriel_mem_block_t *block = oriel_block_cache_claim(&cache, base);
    if (block == NULL)
        return free_unclaimed(base);
    oriel_arena_reset(&program, block);
    if ((block = oriel_block_cache_swap(&cache, block->size, block)) != NULL)
        evict(block);
    return ORIEL_OK;
}
