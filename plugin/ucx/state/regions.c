#include "state/regions.h"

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
        generation = oriel_peek(&regions->generation) & ~UINT64_C(1);
        if (atomic_compare_exchange_weak(&regions->generation, &generation, generation + 1))
            break;
    }
    atomic_thread_fence(memory_order_release);
    return generation;
}

static void end_change(oriel_regions_t *regions, uint64_t generation)
{
    oriel_release(&regions->generation, generation + 2);
}

static node_t *nodes_of(const oriel_regions_t *regions)
{
    return (node_t *)oriel_pointer(oriel_peek(&regions->nodes));
}

static uint64_t priority(int64_t start)
{
    return oriel_mix((uint64_t)start);
}

static bool holds(const node_t *node, int64_t start, int64_t end)
{
    return oriel_peek(&node->start) < end && start < oriel_peek(&node->end);
}

static link_t *toward(node_t *node, int64_t address)
{
    return &node->children[address > oriel_peek(&node->start)];
}

/* A reader may still be in the old array, so node 0 remembers it until the window is freed. */
static bool grow(oriel_regions_t *regions, const char **cause)
{
    uint32_t old = oriel_peek(&regions->capacity), capacity = old == 0 ? 16 : 2 * old;
    int64_t size = capacity * (int64_t)sizeof(node_t);
    *cause = "a window holds at most 2,147,483,647 regions";
    node_t *nodes = capacity < old ? NULL : oriel_pool_alloc(size, 1, ORIEL_OWNER_DEVICE, cause);
    if (nodes == NULL)
        return false;
    if (old > 0)
        memcpy(nodes, nodes_of(regions), old * sizeof *nodes);
    oriel_poke(&nodes[0].start, oriel_peek(&regions->nodes));
    oriel_poke(&regions->nodes_segment, oriel_segment_place(nodes, size).segment);
    oriel_release(&regions->nodes, oriel_address(nodes));
    oriel_poke(&regions->capacity, capacity);
    return true;
}

static void insert(oriel_regions_t *regions, node_t *nodes, oriel_region_t region)
{
    uint32_t index = regions->spare != 0 ? regions->spare : ++regions->used, at;
    node_t *node = &nodes[index];
    if (regions->spare != 0)
        regions->spare = oriel_peek(&node->children[LOWER]);
    oriel_poke(&node->start, region.start);
    oriel_poke(&node->end, region.end);
    oriel_poke(&node->segment, region.segment);

    link_t *link = &regions->root;
    while ((at = oriel_peek(link)) != 0 &&
           priority(oriel_peek(&nodes[at].start)) > priority(region.start))
        link = toward(&nodes[at], region.start);
    oriel_poke(link, index);
    /* Deal the subtree that was here to the new node's two sides. */
    link_t *ends[2] = {&node->children[LOWER], &node->children[HIGHER]};
    while (at != 0) {
        int side = oriel_peek(&nodes[at].start) > region.start;
        oriel_poke(ends[side], at);
        ends[side] = &nodes[at].children[!side];
        at = oriel_peek(ends[side]);
    }
    oriel_poke(ends[LOWER], 0);
    oriel_poke(ends[HIGHER], 0);
}

oriel_status_t oriel_regions_add(oriel_regions_t *regions, oriel_region_t region)
{
    oriel_status_t status = ORIEL_OK;
    const char *cause;
    uint64_t generation = begin_change(regions);
    node_t *nodes = nodes_of(regions);
    uint32_t at = oriel_peek(&regions->root);
    while (at != 0 && !holds(&nodes[at], region.start, region.end))
        at = oriel_peek(toward(&nodes[at], region.start));
    if (ORIEL_UNLIKELY(at != 0))
        status = oriel_fail(ORIEL_ERR_RMA_ATTACH,
                            "[%#" PRIx64 ", %#" PRIx64 ") overlaps the attached region [%#" PRIx64
                            ", %#" PRIx64 ")",
                            region.start, region.end, oriel_peek(&nodes[at].start),
                            oriel_peek(&nodes[at].end));
    else if (regions->spare == 0 && regions->used + 1 >= oriel_peek(&regions->capacity) &&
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
    while ((at = oriel_peek(link)) != 0 && oriel_peek(&nodes[at].start) != start)
        link = toward(&nodes[at], start);
    if (at != 0) {
        /* Zip the node's two subtrees together in its place. */
        uint32_t sides[2] = {oriel_peek(&nodes[at].children[LOWER]),
                             oriel_peek(&nodes[at].children[HIGHER])};
        while (sides[LOWER] != 0 && sides[HIGHER] != 0) {
            int side = priority(oriel_peek(&nodes[sides[HIGHER]].start)) >
                       priority(oriel_peek(&nodes[sides[LOWER]].start));
            oriel_poke(link, sides[side]);
            link = &nodes[sides[side]].children[!side];
            sides[side] = oriel_peek(link);
        }
        oriel_poke(link, sides[LOWER] | sides[HIGHER]);
        oriel_poke(&nodes[at].children[LOWER], regions->spare);
        regions->spare = at;
    }
    end_change(regions, generation);
    return at != 0;
}

void oriel_regions_destroy(oriel_regions_t *regions)
{
    for (node_t *nodes = nodes_of(regions), *older; nodes != NULL; nodes = older) {
        older = (node_t *)oriel_pointer(oriel_peek(&nodes[0].start));
        oriel_pool_free(nodes, ORIEL_OWNER_DEVICE);
    }
}

static bool is_current(const oriel_regions_t *regions, uint64_t generation)
{
    atomic_thread_fence(memory_order_acquire);
    return generation % 2 == 0 && oriel_peek(&regions->generation) == generation;
}

oriel_lookup_t oriel_regions_find(const oriel_regions_t *regions, oriel_process_t *owner,
                                  int64_t address, oriel_region_t *region)
{
    for (unsigned attempts = 0;; oriel_back_off(&attempts)) {
        uint64_t generation = oriel_acquire(&regions->generation);
        oriel_place_t place = {oriel_peek(&regions->nodes_segment), oriel_acquire(&regions->nodes)};
        uint32_t at = oriel_peek(&regions->root), capacity = oriel_peek(&regions->capacity);
        if (!is_current(regions, generation))
            continue;
        if (at == 0)
            return ORIEL_LOOKUP_MISSING;
        node_t *nodes = owner == NULL ? (node_t *)oriel_pointer(place.address)
                                      : oriel_process_reach(owner, place);
        if (nodes == NULL)
            return ORIEL_LOOKUP_UNREADABLE;
        /* Links read during a change may lead anywhere, so each step is checked. */
        for (; at != 0 && at < capacity; at = oriel_peek(toward(&nodes[at], address))) {
            *region = (oriel_region_t){oriel_peek(&nodes[at].start), oriel_peek(&nodes[at].end),
                                       oriel_peek(&nodes[at].segment), generation};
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
                                   const oriel_piece_t *piece)
{
    int64_t low, high;
    if (!oriel_piece_span(piece, &low, &high) || low < 0)
        return ORIEL_LOOKUP_MISSING;
    /* Go upwards, a region a step, however many rows there are. */
    int64_t stride = piece->rows == 1 ? 0 : piece->stride < 0 ? -piece->stride : piece->stride;
    for (int64_t next = low; next < high;) {
        oriel_region_t region;
        oriel_lookup_t lookup = oriel_regions_find(regions, owner, next, &region);
        if (lookup != ORIEL_LOOKUP_FOUND)
            return lookup;
        next = region.end;
        if (next < high && stride > oriel_max(piece->length, 0) &&
            (next - low) % stride >= piece->length)
            next += stride - (next - low) % stride;
    }
    return ORIEL_LOOKUP_FOUND;
}
