#include "win/regions.h"

#include "shmem/pool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LOWER, HIGHER };

typedef oriel_region_node_t node_t;
typedef _Atomic(uint32_t) link_t;

typedef struct span {
    int64_t start, end;
} span_t;

/* The attaches whose union is one region: by their starts, and at each start the longest first. */
typedef struct nest {
    size_t count, capacity;
    span_t spans[];
} nest_t;

static uint64_t begin_change(oriel_regions_t *regions)
{
    uint64_t generation;
    for (unsigned attempts = 0;; oriel_back_off(&attempts)) {
        generation = oriel_load_relaxed(&regions->generation) & ~UINT64_C(1);
        if (atomic_compare_exchange_weak(&regions->generation, &generation, generation + 1))
            break;
    }
    atomic_thread_fence(memory_order_release);
    return generation;
}

static void end_change(oriel_regions_t *regions, uint64_t generation)
{
    oriel_store_release(&regions->generation, generation + 2);
}

static node_t *nodes_of(const oriel_regions_t *regions)
{
    return (node_t *)oriel_pointer(oriel_load_relaxed(&regions->nodes));
}

/* Only the order of priorities matters, so their low bits need no mixing. */
static uint64_t priority(int64_t start)
{
    uint64_t product = (uint64_t)start * UINT64_C(0x9e3779b97f4a7c15);
    return (product ^ product >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
}

static bool holds(const node_t *node, int64_t start, int64_t end)
{
    return oriel_load_relaxed(&node->start) < end && start < oriel_load_relaxed(&node->end);
}

static link_t *toward(node_t *node, int64_t address)
{
    return &node->children[address > oriel_load_relaxed(&node->start)];
}

/* A reader may still be in the old array, so node 0 remembers it until the window is freed. */
static bool grow(oriel_regions_t *regions, const char **cause)
{
    uint32_t old = oriel_load_relaxed(&regions->capacity), capacity = old == 0 ? 16 : 2 * old;
    int64_t size = capacity * (int64_t)sizeof(node_t);
    *cause = "a window holds at most 2,147,483,647 regions";
    node_t *nodes = capacity < old ? NULL : oriel_pool_alloc(size, 1, ORIEL_OWNER_DEVICE, cause);
    if (nodes == NULL)
        return false;
    if (old > 0)
        memcpy(nodes, nodes_of(regions), old * sizeof *nodes);
    oriel_store_relaxed(&nodes[0].start, oriel_load_relaxed(&regions->nodes));
    oriel_store_relaxed(&regions->nodes_segment, oriel_segment_place(nodes, size).segment);
    oriel_store_release(&regions->nodes, oriel_address(nodes));
    oriel_store_relaxed(&regions->capacity, capacity);
    return true;
}

ORIEL_INLINE void insert(oriel_regions_t *regions, node_t *nodes, oriel_region_t region)
{
    uint32_t index = regions->spare != 0 ? regions->spare : ++regions->used, at;
    node_t *node = &nodes[index];
    if (regions->spare != 0)
        regions->spare = oriel_load_relaxed(&node->children[LOWER]);
    oriel_store_relaxed(&node->start, region.start);
    oriel_store_relaxed(&node->end, region.end);
    oriel_store_relaxed(&node->segment, region.segment);

    link_t *link = &regions->root;
    while ((at = oriel_load_relaxed(link)) != 0 &&
           priority(oriel_load_relaxed(&nodes[at].start)) > priority(region.start))
        link = toward(&nodes[at], region.start);
    oriel_store_relaxed(link, index);
    /* Deal the subtree that was here to the new node's two sides. */
    link_t *ends[2] = {&node->children[LOWER], &node->children[HIGHER]};
    while (at != 0) {
        int side = oriel_load_relaxed(&nodes[at].start) > region.start;
        oriel_store_relaxed(ends[side], at);
        ends[side] = &nodes[at].children[!side];
        at = oriel_load_relaxed(ends[side]);
    }
    oriel_store_relaxed(ends[LOWER], 0);
    oriel_store_relaxed(ends[HIGHER], 0);
}

/* A node that holds some of the bytes, or 0. */
ORIEL_INLINE uint32_t overlapping(const oriel_regions_t *regions, int64_t start, int64_t end)
{
    node_t *nodes = nodes_of(regions);
    uint32_t at = oriel_load_relaxed(&regions->root);
    while (at != 0 && !holds(&nodes[at], start, end))
        at = oriel_load_relaxed(toward(&nodes[at], start));
    return at;
}

ORIEL_INLINE bool make_room(oriel_regions_t *regions, const char **cause)
{
    return regions->spare != 0 || regions->used + 1 < oriel_load_relaxed(&regions->capacity) ||
           grow(regions, cause);
}

oriel_status_t oriel_regions_add(oriel_regions_t *regions, oriel_region_t region)
{
    oriel_status_t status = ORIEL_OK;
    const char *cause;
    uint64_t generation = begin_change(regions);
    node_t *nodes = nodes_of(regions);
    uint32_t at = overlapping(regions, region.start, region.end);
    if (ORIEL_UNLIKELY(at != 0))
        status = oriel_fail(ORIEL_ERR_RMA_ATTACH,
                            "[%#" PRIx64 ", %#" PRIx64 ") overlaps the attached region [%#" PRIx64
                            ", %#" PRIx64 ")",
                            region.start, region.end, oriel_load_relaxed(&nodes[at].start),
                            oriel_load_relaxed(&nodes[at].end));
    else if (!make_room(regions, &cause))
        status = oriel_fail(ORIEL_ERR_RMA_ATTACH, "no room for region number %" PRIu32 ": %s",
                            regions->used + 1, cause);
    else
        insert(regions, nodes_of(regions), region);
    end_change(regions, generation);
    return status;
}

ORIEL_INLINE bool erase(oriel_regions_t *regions, int64_t start)
{
    node_t *nodes = nodes_of(regions);
    link_t *link = &regions->root;
    uint32_t at;
    while ((at = oriel_load_relaxed(link)) != 0 && oriel_load_relaxed(&nodes[at].start) != start)
        link = toward(&nodes[at], start);
    if (at != 0) {
        /* Zip the node's two subtrees together in its place. */
        uint32_t sides[2] = {oriel_load_relaxed(&nodes[at].children[LOWER]),
                             oriel_load_relaxed(&nodes[at].children[HIGHER])};
        while (sides[LOWER] != 0 && sides[HIGHER] != 0) {
            int side = priority(oriel_load_relaxed(&nodes[sides[HIGHER]].start)) >
                       priority(oriel_load_relaxed(&nodes[sides[LOWER]].start));
            oriel_store_relaxed(link, sides[side]);
            link = &nodes[sides[side]].children[!side];
            sides[side] = oriel_load_relaxed(link);
        }
        oriel_store_relaxed(link, sides[LOWER] | sides[HIGHER]);
        oriel_store_relaxed(&nodes[at].children[LOWER], regions->spare);
        regions->spare = at;
    }
    return at != 0;
}

static oriel_region_t region_at(const oriel_regions_t *regions, uint32_t at)
{
    const node_t *node = &nodes_of(regions)[at];
    return (oriel_region_t){oriel_load_relaxed(&node->start), oriel_load_relaxed(&node->end),
                            oriel_load_relaxed(&node->segment), 0};
}

/* How many of the nest's attaches come before `span`, or equal it. */
static size_t position_of(const nest_t *nest, span_t span)
{
    size_t low = 0, high = nest->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        span_t other = nest->spans[middle];
        if (other.start < span.start || (other.start == span.start && other.end >= span.end))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static nest_t *new_nest(const span_t *spans, size_t count)
{
    nest_t *nest = oriel_must(malloc(sizeof *nest + 2 * count * sizeof *spans));
    nest->count = count;
    nest->capacity = 2 * count;
    memcpy(nest->spans, spans, count * sizeof *spans);
    return nest;
}

static void free_nests(oriel_regions_t *regions)
{
    oriel_table_clear(regions->nests, free);
    free(regions->nests);
    regions->nests = NULL;
}

static void add_to_nest(oriel_regions_t *regions, oriel_region_t region, span_t span)
{
    if (regions->nests == NULL)
        regions->nests = oriel_must(calloc(1, sizeof *regions->nests));
    nest_t *nest = oriel_table_get(regions->nests, (uint64_t)region.start);
    if (nest == NULL) {
        nest = new_nest(&(span_t){region.start, region.end}, 1);
    } else if (nest->count == nest->capacity) {
        nest_t *full = nest;
        nest = new_nest(full->spans, full->count);
        free(full);
    }
    size_t at = position_of(nest, span);
    memmove(nest->spans + at + 1, nest->spans + at, (nest->count++ - at) * sizeof span);
    nest->spans[at] = span;
    oriel_table_put(regions->nests, (uint64_t)region.start, nest);
}

oriel_status_t oriel_regions_nest(oriel_regions_t *regions, int64_t start, int64_t end)
{
    uint64_t generation = begin_change(regions);
    uint32_t at = overlapping(regions, start, start + 1);
    bool is_inside = at != 0 && end <= region_at(regions, at).end;
    if (is_inside)
        add_to_nest(regions, region_at(regions, at), (span_t){start, end});
    end_change(regions, generation);
    return is_inside ? ORIEL_OK : ORIEL_DECLINED;
}

/* Puts the union of a nest's attaches into the tree, as one region or several. */
static void insert_union(oriel_regions_t *regions, const nest_t *nest, oriel_segment_id_t segment)
{
    for (size_t first = 0, next; first < nest->count; first = next) {
        oriel_region_t part = {nest->spans[first].start, nest->spans[first].end, segment, 0};
        for (next = first + 1; next < nest->count && nest->spans[next].start < part.end; next++)
            part.end = oriel_max(part.end, nest->spans[next].end);
        const char *cause;
        if (!make_room(regions, &cause))
            oriel_die("no room for a region that stays attached: %s", cause);
        insert(regions, nodes_of(regions), part);
        if (next - first > 1)
            oriel_table_put(regions->nests, (uint64_t)part.start,
                            new_nest(nest->spans + first, next - first));
    }
}

static int64_t remove_from_nest(oriel_regions_t *regions, oriel_region_t region, nest_t *nest,
                                int64_t base)
{
    size_t at = position_of(nest, (span_t){base, base});
    if (at == 0 || nest->spans[at - 1].start != base)
        return ORIEL_REGION_NOT_ATTACHED;
    memmove(nest->spans + at - 1, nest->spans + at, (nest->count-- - at) * sizeof(span_t));
    bool stays = nest->spans[0].start == region.start && nest->spans[0].end == region.end;
    if (stays && nest->count > 1)
        return ORIEL_REGION_STAYS;
    oriel_table_take(regions->nests, (uint64_t)region.start);
    if (!stays) {
        erase(regions, region.start);
        insert_union(regions, nest, region.segment);
    }
    free(nest);
    if (oriel_table_count(regions->nests) == 0)
        free_nests(regions);
    return stays ? ORIEL_REGION_STAYS : region.start;
}

static ORIEL_OUT_OF_LINE int64_t remove_among_nests(oriel_regions_t *regions, int64_t base)
{
    uint32_t at = base < INT64_MAX ? overlapping(regions, base, base + 1) : 0;
    if (at == 0)
        return ORIEL_REGION_NOT_ATTACHED;
    oriel_region_t region = region_at(regions, at);
    nest_t *nest = oriel_table_get(regions->nests, (uint64_t)region.start);
    if (nest != NULL)
        return remove_from_nest(regions, region, nest, base);
    return erase(regions, base) ? base : ORIEL_REGION_NOT_ATTACHED;
}

int64_t oriel_regions_remove(oriel_regions_t *regions, int64_t base)
{
    uint64_t generation = begin_change(regions);
    int64_t start = ORIEL_UNLIKELY(regions->nests != NULL) ? remove_among_nests(regions, base)
                    : erase(regions, base)                 ? base
                                                           : ORIEL_REGION_NOT_ATTACHED;
    end_change(regions, generation);
    return start;
}

void oriel_regions_destroy(oriel_regions_t *regions)
{
    if (regions->nests != NULL)
        free_nests(regions);
    for (node_t *nodes = nodes_of(regions), *older; nodes != NULL; nodes = older) {
        older = (node_t *)oriel_pointer(oriel_load_relaxed(&nodes[0].start));
        oriel_pool_free(nodes, ORIEL_OWNER_DEVICE);
    }
}

static bool is_current(const oriel_regions_t *regions, uint64_t generation)
{
    atomic_thread_fence(memory_order_acquire);
    return generation % 2 == 0 && oriel_load_relaxed(&regions->generation) == generation;
}

oriel_lookup_t oriel_regions_find(const oriel_regions_t *regions, oriel_process_t *owner,
                                  int64_t address, oriel_region_t *region)
{
    for (unsigned attempts = 0;; oriel_back_off(&attempts)) {
        uint64_t generation = oriel_load_acquire(&regions->generation);
        oriel_place_t place = {oriel_load_relaxed(&regions->nodes_segment),
                               oriel_load_acquire(&regions->nodes)};
        uint32_t at = oriel_load_relaxed(&regions->root),
                 capacity = oriel_load_relaxed(&regions->capacity);
        if (!is_current(regions, generation))
            continue;
        if (at == 0)
            return ORIEL_LOOKUP_MISSING;
        node_t *nodes = owner == NULL ? (node_t *)oriel_pointer(place.address)
                                      : oriel_process_reach(owner, place);
        if (nodes == NULL)
            return ORIEL_LOOKUP_UNREADABLE;
        /* Links read during a change may lead anywhere, so each step is checked. */
        for (; at != 0 && at < capacity; at = oriel_load_relaxed(toward(&nodes[at], address))) {
            *region = (oriel_region_t){oriel_load_relaxed(&nodes[at].start),
                                       oriel_load_relaxed(&nodes[at].end),
                                       oriel_load_relaxed(&nodes[at].segment), generation};
            if (!is_current(regions, generation))
                break;
            if (region->start <= address && address < region->end)
                return ORIEL_LOOKUP_FOUND;
        }
        if (is_current(regions, generation))
            return ORIEL_LOOKUP_MISSING;
    }
}

oriel_lookup_t oriel_regions_cover(const oriel_regions_t *regions, oriel_process_t *owner,
                                   const oriel_vector_t *vector)
{
    int64_t low, high;
    if (!oriel_vector_span(vector, &low, &high) || low < 0)
        return ORIEL_LOOKUP_MISSING;
    /* Go upwards, a region a step, however many rows there are. */
    for (int64_t next = low; next < high;) {
        oriel_region_t region;
        oriel_lookup_t lookup = oriel_regions_find(regions, owner, next, &region);
        if (lookup != ORIEL_LOOKUP_FOUND)
            return lookup;
        next = region.end;
        if (next < high)
            next = low + oriel_vector_skip_gap(vector, next - low);
    }
    return ORIEL_LOOKUP_FOUND;
}
