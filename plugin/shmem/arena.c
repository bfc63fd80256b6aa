#include "shmem/arena.h"

#include "shmem/huge.h"

#include <string.h>

/* From this size on a block has pages of its own, as in glibc. A program can then round a range
 * outwards for madvise or mprotect without touching another block. */
enum { OWN_PAGES_MIN = 128 << 10 };

enum { STEPS = ORIEL_ARENA_STEPS, CLASSES = ORIEL_ARENA_CLASSES, GRAIN = ORIEL_ARENA_GRAIN };

static int class_of(int64_t size)
{
    int power = 63 - __builtin_clzll((uint64_t)size);
    return power * STEPS + (int)((size >> (power - 3)) % STEPS);
}

static int64_t end_of(const oriel_mem_block_t *block)
{
    return block->start + block->size;
}

static oriel_bins_t *bins_of(oriel_arena_t *arena, const oriel_mem_block_t *block)
{
    return &arena->bins[oriel_load_relaxed(&block->segment->kind)];
}

static bool is_dirty(const oriel_mem_block_t *block)
{
    return block->dirty_start < block->dirty_end;
}

static bool is_whole_segment(const oriel_mem_block_t *block)
{
    return block->below == NULL && block->above == NULL;
}

/* The dirty bytes that a free block could give back: only pages that lie wholly inside it. */
static int64_t kept_in(const oriel_arena_t *arena, const oriel_mem_block_t *block)
{
    int64_t page = *arena->page;
    int64_t start = oriel_max(block->dirty_start & -page, oriel_round_up(block->start, page));
    int64_t end = oriel_min(oriel_round_up(block->dirty_end, page), end_of(block) & -page);
    return is_dirty(block) && start < end ? end - start : 0;
}

static void enlist(oriel_arena_t *arena, oriel_mem_block_t *block)
{
    oriel_bins_t *bins = bins_of(arena, block);
    int class = class_of(block->size);
    block->is_free = true;
    block->previous = NULL;
    block->next = bins->classes[class];
    if (block->next != NULL)
        block->next->previous = block;
    bins->classes[class] = block;
    bins->occupied[class / 64] |= UINT64_C(1) << class % 64;
    int64_t kept = kept_in(arena, block);
    if (kept == 0)
        return;
    arena->kept += kept;
    block->newer = NULL;
    block->older = arena->newest;
    *(block->older != NULL ? &block->older->newer : &arena->oldest) = block;
    arena->newest = block;
}

static void delist(oriel_arena_t *arena, oriel_mem_block_t *block)
{
    oriel_bins_t *bins = bins_of(arena, block);
    int class = class_of(block->size);
    *(block->previous != NULL ? &block->previous->next : &bins->classes[class]) = block->next;
    if (block->next != NULL)
        block->next->previous = block->previous;
    if (bins->classes[class] == NULL)
        bins->occupied[class / 64] &= ~(UINT64_C(1) << class % 64);
    int64_t kept = kept_in(arena, block);
    if (kept == 0)
        return;
    arena->kept -= kept;
    *(block->older != NULL ? &block->older->newer : &arena->oldest) = block->newer;
    *(block->newer != NULL ? &block->newer->older : &arena->newest) = block->older;
}

/* Tries the first block of the request's size class, and then the next class that has any. */
static oriel_mem_block_t *find_fit(const oriel_bins_t *bins, int64_t size, int64_t alignment)
{
    oriel_mem_block_t *head = bins->classes[class_of(size)];
    if (head != NULL && oriel_round_up(head->start, alignment) + size <= end_of(head))
        return head;
    for (int class = class_of(size + alignment - GRAIN) + 1; class < CLASSES;
         class = (class / 64 + 1) * 64) {
        uint64_t later = bins->occupied[class / 64] >> class % 64;
        if (later != 0)
            return bins->classes[class + __builtin_ctzll(later)];
    }
    return NULL;
}

/* Cuts `block` after `size` bytes, and returns the rest. */
static oriel_mem_block_t *split(oriel_arena_t *arena, oriel_mem_block_t *block, int64_t size)
{
    oriel_mem_block_t *rest = oriel_mem_blocks_new(&arena->blocks);
    rest->start = block->start + size;
    rest->size = block->size - size;
    rest->segment = block->segment;
    rest->below = block;
    rest->above = block->above;
    rest->dirty_start = oriel_max(block->dirty_start, rest->start);
    rest->dirty_end = block->dirty_end;
    if (rest->above != NULL)
        rest->above->below = rest;
    block->above = rest;
    block->size = size;
    block->dirty_end = oriel_min(block->dirty_end, rest->start);
    return rest;
}

/* Gives back the whole pages of a free block from `start` up to the end of its dirty range. */
static void discard_from(oriel_arena_t *arena, const oriel_mem_block_t *block, int64_t start)
{
    int64_t page = *arena->page;
    int64_t end = oriel_min(oriel_round_up(block->dirty_end, page), end_of(block) & -page);
    start = oriel_max(start & -page, oriel_round_up(block->start, page));
    if (start < end)
        oriel_store_discard(arena->store, block->segment, start, end - start);
}

/* A block has one dirty range, so joining two also takes in the clean pages between them. Those
 * would be discarded again and again, so across a gap that is wider than either range the upper one
 * is given back instead. That keeps the cost of n frees within O(n log n). */
static void join_dirty_ranges(oriel_arena_t *arena, oriel_mem_block_t *block,
                              oriel_mem_block_t *above)
{
    int64_t page = *arena->page;
    int64_t gap = (above->dirty_start & -page) - oriel_round_up(block->dirty_end, page);
    if (!is_dirty(block)) {
        block->dirty_start = above->dirty_start;
    } else if (gap > oriel_min(block->dirty_end - block->dirty_start,
                               above->dirty_end - above->dirty_start)) {
        oriel_mem_block_t joined = {.start = block->start,
                                    .size = block->size + above->size,
                                    .segment = block->segment,
                                    .dirty_end = above->dirty_end};
        discard_from(arena, &joined, above->dirty_start);
        return;
    }
    block->dirty_end = above->dirty_end;
}

static void absorb_above(oriel_arena_t *arena, oriel_mem_block_t *block)
{
    oriel_mem_block_t *above = block->above;
    if (is_dirty(above))
        join_dirty_ranges(arena, block, above);
    block->size += above->size;
    block->above = above->above;
    if (block->above != NULL)
        block->above->below = block;
    oriel_mem_blocks_delete(&arena->blocks, above);
}

static void destroy_segment(oriel_arena_t *arena, oriel_mem_block_t *block)
{
    bins_of(arena, block)->mapped -= block->size;
    oriel_store_destroy(arena->store, block->segment);
    oriel_mem_blocks_delete(&arena->blocks, block);
}

/* Gives back at least `excess` bytes of a listed block, or all that it has. They come off its top,
 * because requests are cut from the bottom. */
static void trim(oriel_arena_t *arena, oriel_mem_block_t *block, int64_t excess)
{
    int64_t page = *arena->page, kept = kept_in(arena, block);
    delist(arena, block);
    /* An empty segment is unmapped, unless the cap lets it keep half of its dirty pages. The last
     * small one of a kind stays, so that making and freeing one window in a loop is cheap. */
    if (is_whole_segment(block) && (excess >= kept || kept / 2 > *arena->keep) &&
        bins_of(arena, block)->mapped > arena->smallest_segment) {
        destroy_segment(arena, block);
        return;
    }
    int64_t end = oriel_min(oriel_round_up(block->dirty_end, page), end_of(block) & -page);
    int64_t start = excess < kept ? (end - excess) & -page : block->dirty_start;
    discard_from(arena, block, start);
    block->dirty_end = start;
    enlist(arena, block);
}

static void release(oriel_arena_t *arena, oriel_mem_block_t *block)
{
    if (block->above != NULL && block->above->is_free) {
        delist(arena, block->above);
        absorb_above(arena, block);
    }
    if (block->below != NULL && block->below->is_free) {
        block = block->below;
        delist(arena, block);
        absorb_above(arena, block);
    }
    enlist(arena, block);
    if (arena->kept <= *arena->keep)
        return;
    /* A block that is above the cap by itself is trimmed first, so that it evicts no others. */
    if (kept_in(arena, block) > *arena->keep)
        trim(arena, block, arena->kept - *arena->keep);
    while (arena->kept > *arena->keep && arena->oldest != NULL)
        trim(arena, arena->oldest,
             arena->oldest == arena->newest ? arena->kept - *arena->keep : INT64_MAX);
}

/* Gives up the kept pages and the empty segments, so that they can serve another request. */
static void purge(oriel_arena_t *arena)
{
    while (arena->oldest != NULL)
        trim(arena, arena->oldest, INT64_MAX);
    for (int kind = 0; kind < ORIEL_SEGMENT_KINDS; kind++)
        for (int class = class_of(*arena->page); class < CLASSES; class ++)
            for (oriel_mem_block_t *block = arena->bins[kind].classes[class], *next; block != NULL;
                 block = next) {
                next = block->next;
                if (!is_whole_segment(block))
                    continue;
                delist(arena, block);
                destroy_segment(arena, block);
            }
}

/* Adds a segment of half the size of all those of its kind, so that few are ever needed. If the
 * system refuses, it tries smaller ones down to `needed`. */
static oriel_mem_block_t *grow(oriel_arena_t *arena, int64_t needed, int kind, const char **cause)
{
    oriel_bins_t *bins = &arena->bins[kind];
    int64_t unit = kind & ORIEL_SEGMENT_HUGE ? oriel_huge_size(*arena->page) : *arena->page;
    int64_t wanted = oriel_max(arena->smallest_segment, bins->mapped / 2), size;
    oriel_segment_t *segment;
    do {
        size = oriel_round_up(oriel_max(wanted, needed), unit);
        segment = oriel_store_create(arena->store, size, kind, cause);
        wanted /= 2;
    } while (segment == NULL && size > oriel_round_up(needed, unit));
    if (segment == NULL)
        return NULL;
    bins->mapped += size;
    oriel_mem_block_t *block = oriel_mem_blocks_new(&arena->blocks);
    block->dirty_start = block->dirty_end = block->start = oriel_load_relaxed(&segment->address);
    block->size = size;
    block->segment = segment;
    block->below = block->above = NULL;
    return block;
}

static void mark_used(oriel_mem_block_t *block)
{
    block->dirty_start = block->start;
    block->dirty_end = end_of(block);
}

static oriel_mem_block_t *take(oriel_arena_t *arena, int64_t size, int64_t alignment, int kind,
                               const char **cause)
{
    if (!oriel_mem_blocks_reserve(&arena->blocks, 3)) {
        *cause = "the system has no memory left for the record of another block";
        return NULL;
    }
    oriel_mem_block_t *block = find_fit(&arena->bins[kind], size, alignment);
    if (block != NULL)
        delist(arena, block);
    else if ((block = grow(arena, size + (alignment > *arena->page ? alignment : 0), kind,
                           cause)) == NULL)
        return NULL;
    int64_t gap = oriel_round_up(block->start, alignment) - block->start;
    if (gap > 0) {
        block = split(arena, block, gap);
        enlist(arena, block->below);
    }
    if (block->size > size)
        enlist(arena, split(arena, block, size));
    block->is_free = false;
    if (!oriel_store_commit(arena->store, block->segment, block->start, size)) {
        *cause = "the system has no memory left to commit; see vm.overcommit_memory";
        mark_used(block);
        release(arena, block);
        purge(arena);
        return NULL;
    }
    /* The committed pages are resident, and must go back with the block. */
    if (oriel_load_relaxed(&arena->store->is_strict))
        mark_used(block);
    block->forks = arena->store->forks;
    oriel_mem_blocks_index(&arena->blocks, block);
    return block;
}

oriel_mem_block_t *oriel_arena_alloc(oriel_arena_t *arena, int64_t size, int64_t alignment,
                                     int kind, const char **cause)
{
    if (size >= OWN_PAGES_MIN) {
        size = oriel_round_up(size, *arena->page);
        alignment = oriel_max(alignment, *arena->page);
    }
    if (size >= oriel_huge_size(*arena->page))
        kind |= ORIEL_SEGMENT_HUGE;
    oriel_mem_block_t *block = take(arena, size, alignment, kind, cause);
    if (block != NULL)
        return block;
    purge(arena);
    return take(arena, size, alignment, kind, cause);
}

static void zero(int64_t start, int64_t end)
{
    if (start < end)
        memset(oriel_pointer(start), 0, (size_t)(end - start));
}

void oriel_arena_clear(oriel_arena_t *arena, const oriel_mem_block_t *block, bool may_discard)
{
    int64_t page = *arena->page, end = end_of(block);
    int64_t first = oriel_min(oriel_round_up(block->start, page), end);
    int64_t last = oriel_max(end & -page, first), low = first, high = last;
    zero(block->start, first);
    zero(last, end);
    if (!oriel_load_relaxed(&arena->store->has_stale_pages)) {
        low = oriel_max(block->dirty_start & -page, first);
        high = oriel_min(oriel_round_up(block->dirty_end, page), last);
    }
    if (low < high && (!may_discard || oriel_load_relaxed(&arena->store->is_strict) ||
                       !oriel_store_discard(arena->store, block->segment, low, high - low)))
        zero(low, high);
}

void oriel_arena_free(oriel_arena_t *arena, oriel_mem_block_t *block)
{
    oriel_arena_reset(arena, block);
    oriel_mem_blocks_unindex(&arena->blocks, block);
    oriel_store_relaxed(&block->tracked, 0);
    mark_used(block);
    release(arena, block);
}

bool oriel_arena_resize(oriel_arena_t *arena, oriel_mem_block_t *block, int64_t size,
                        bool is_unused)
{
    oriel_mem_block_t *above = block->above;
    if (size >= OWN_PAGES_MIN)
        size = oriel_round_up(block->start + size, *arena->page) - block->start;
    bool grows = size > block->size;
    if ((grows && (above == NULL || !above->is_free || block->size + above->size < size)) ||
        !oriel_mem_blocks_reserve(&arena->blocks, 1))
        return false;
    if (grows &&
        !oriel_store_commit(arena->store, block->segment, above->start, size - block->size))
        return false;
    oriel_store_relaxed(&block->tracked, 0);
    if (!is_unused)
        mark_used(block);
    if (grows) {
        delist(arena, above);
        absorb_above(arena, block);
    }
    if (size < block->size) {
        oriel_mem_block_t *rest = split(arena, block, size);
        if (!grows)
            oriel_arena_reset(arena, rest);
        release(arena, rest);
    }
    return true;
}
