#include "win/regions.h"

#include "shmem/pool.h"

#include <inttypes.h>
#include <string.h>

enum { LOWER, HIGHER };

typedef oriel_region_node_t node_t;
typedef _Atomic(uint32_t) link_t;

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

static uint64_t priority(int64_t start)
{
    return oriel_mix((uint64_t)start);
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

static void insert(oriel_regions_t *regions, node_t *nodes, oriel_region_t region)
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

oriel_status_t oriel_regions_add(oriel_regions_t *regions, oriel_region_t region)
{
    oriel_status_t status = ORIEL_OK;
    const char *cause;
    uint64_t generation = begin_change(regions);
    node_t *nodes = nodes_of(regions);
    uint32_t at = oriel_load_relaxed(&regions->root);
    while (at != 0 && !holds(&nodes[at], region.start, region.end))
        at = oriel_load_relaxed(toward(&nodes[at], region.start));
    if (ORIEL_UNLIKELY(at != 0))
        status = oriel_fail(ORIEL_ERR_RMA_ATTACH,
                            "[%#" PRIx64 ", %#" PRIx64 ") overlaps the attached region [%#" PRIx64
                            ", %#" PRIx64 ")",
                            region.start, region.end, oriel_load_relaxed(&nodes[at].start),
                            oriel_load_relaxed(&nodes[at].end));
    else if (regions->spare == 0 && regions->used + 1 >= oriel_load_relaxed(&regions->capacity) &&
             !grow(regions, &cause))
        status = oriel_fail(ORIEL_ERR_RMA_ATTACH, "no room for region number %" PRIu32 ": %s",
                            regions->used + 1, cause);
    else
        insert(regions, nodes_of(regions), region);
    end_change(regions, generation);
    return status;
}

bool oriel_regions_remove(oriel_regions_t *regions, int64_t start)
{
    uint64_t generation = begin_change(regions);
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
    end_change(regions, generation);
    return at != 0;
}

void oriel_regions_destroy(oriel_regions_t *regions)
{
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
    int64_t stride = vector->rows == 1 ? 0 : vector->stride < 0 ? -vector->stride : vector->stride;
    for (int64_t next = low; next < high;) {
        oriel_region_t region;
        oriel_lookup_t lookup = oriel_regions_find(regions, owner, next, &region);
        if (lookup != ORIEL_LOOKUP_FOUND)
            return lookup;
        next = region.end;
        if (next < high && stride > oriel_max(vector->length, 0) &&
            (next - low) % stride >= vector->length)
            next += stride - (next - low) % stride;
    }
    return ORIEL_LOOKUP_FOUND;
}
