#include "route/aim.h"

#include <inttypes.h>

/* An operation may cross from one region to the next, or skip the gaps between them. */
static oriel_reach_t reach_many_regions(oriel_peer_t *peer, oriel_process_t *owner,
                                        const oriel_access_t *access, const oriel_aim_t *aim)
{
    oriel_lookup_t lookup = ORIEL_LOOKUP_FOUND;
    oriel_cursor_t target;
    oriel_piece_t piece;
    oriel_cursor_open(&target, &access->target, aim->offset, access->bytes);
    for (int64_t left = access->bytes, taken; lookup == ORIEL_LOOKUP_FOUND && left > 0 &&
                                              (taken = oriel_cursor_take(&target, 1, left, &piece));
         left -= taken)
        lookup = oriel_regions_cover(&peer->control->regions, owner, &piece);
    if (lookup == ORIEL_LOOKUP_MISSING)
        return ORIEL_REACH_REFUSED;
    return owner == NULL ? ORIEL_REACH_MAPPED : ORIEL_REACH_MIXED;
}

/* The next operation is nearly always on the same region, and then needs no search. */
static oriel_reach_t remember(oriel_peer_t *peer, const oriel_region_t *found, int64_t base)
{
    oriel_view_region_t *last = &peer->view.region;
    if (atomic_exchange_explicit(&peer->is_remembering, true, memory_order_acquire))
        return ORIEL_REACH_MAPPED;
    uint64_t odd = last->sequence | 1;
    oriel_release_field(last->sequence, odd);
    if (last->generation == NULL)
        last->generation = (const uint64_t *)&peer->control->regions.generation;
    oriel_release_field(last->start, found->start);
    oriel_release_field(last->end, found->end);
    oriel_release_field(last->base, base);
    oriel_release_field(last->seen, found->generation);
    oriel_release_field(last->sequence, odd + 1);
    oriel_release(&peer->is_remembering, false);
    return ORIEL_REACH_MAPPED;
}

static oriel_reach_t reach_regions(oriel_peer_t *peer, const oriel_access_t *access,
                                   oriel_aim_t *aim)
{
    if (peer->control == NULL)
        return ORIEL_REACH_UNCHECKED;
    oriel_process_t *owner = peer->process == &oriel_self ? NULL : peer->process;
    oriel_region_t region;
    if (oriel_regions_find(&peer->control->regions, owner, aim->low, &region) !=
            ORIEL_LOOKUP_FOUND ||
        aim->high > region.end)
        return reach_many_regions(peer, owner, access, aim);
    if (owner == NULL)
        return remember(peer, &region, 0);
    void *start = oriel_process_reach(owner, (oriel_place_t){region.segment, region.start});
    if (start == NULL)
        return ORIEL_REACH_PRIVATE;
    aim->base = oriel_address(start) - region.start;
    return remember(peer, &region, aim->base);
}

oriel_reach_t oriel_aim_take(oriel_peer_t *peer, const oriel_access_t *access, oriel_aim_t *aim)
{
    *aim = (oriel_aim_t){0};
    if (__builtin_mul_overflow(access->disp, peer->view.unit, &aim->offset) ||
        !oriel_buffer_span(&access->target, aim->offset, access->bytes, &aim->low, &aim->high)) {
        aim->low = aim->high = 0;
        return ORIEL_REACH_REFUSED;
    }
    if (aim->low < 0)
        return ORIEL_REACH_REFUSED;
    if (peer->win->flavor == ORIEL_DYNAMIC)
        return reach_regions(peer, access, aim);
    if (aim->high > peer->size)
        return ORIEL_REACH_REFUSED;
    if (peer->control == NULL)
        return ORIEL_REACH_REMOTE;
    aim->base = peer->view.size > 0 ? peer->view.base : peer->control->memory.address;
    return peer->view.size > 0 ? ORIEL_REACH_MAPPED : ORIEL_REACH_PRIVATE;
}

oriel_status_t oriel_aim_refuse(const oriel_peer_t *peer, const oriel_access_t *access,
                                const oriel_aim_t *aim)
{
    if (aim->low == aim->high)
        return oriel_fail(ORIEL_ERR_RMA_RANGE,
                          "displacement %" PRId64 " with unit %" PRId64 " at rank %d overflows",
                          access->disp, peer->view.unit, peer->rank);
    if (peer->win->flavor == ORIEL_DYNAMIC)
        return oriel_fail(ORIEL_ERR_RMA_RANGE,
                          "the bytes in [%#" PRIx64 ", %#" PRIx64
                          ") are not all attached at rank %d",
                          aim->low, aim->high, peer->rank);
    return oriel_fail(ORIEL_ERR_RMA_RANGE,
                      "displacement %" PRId64 " reaches bytes [%" PRId64 ", %" PRId64
                      "), but the window at rank %d has %" PRId64 " bytes",
                      access->disp, aim->low, aim->high, peer->rank, peer->size);
}
