#include "win/range.h"

#include "win/unattached.h"

#include <inttypes.h>

static oriel_lookup_t cover_vector(const oriel_control_t *control, oriel_process_t *owner,
                                   const oriel_vector_t *vector, bool writes)
{
    oriel_lookup_t lookup = oriel_regions_cover(&control->regions, owner, vector);
    if (lookup != ORIEL_LOOKUP_MISSING || !control->serves_unattached)
        return lookup;
    if (owner != NULL)
        return ORIEL_LOOKUP_UNREADABLE;
    return oriel_unattached_admit(vector, writes) ? ORIEL_LOOKUP_FOUND : ORIEL_LOOKUP_MISSING;
}

oriel_lookup_t oriel_range_cover(const oriel_control_t *control, oriel_process_t *owner,
                                 const oriel_piece_t *piece, bool writes, oriel_vector_t *missing)
{
    *missing = oriel_piece_hull(piece);
    if (piece->runs.count == 0)
        return cover_vector(control, owner, missing, writes);
    int64_t low, high;
    if (!oriel_vector_span(missing, &low, &high) || low < 0)
        return ORIEL_LOOKUP_MISSING;
    if (oriel_regions_cover(&control->regions, owner, missing) == ORIEL_LOOKUP_FOUND)
        return ORIEL_LOOKUP_FOUND;
    /* Some gaps are not attached. Most runs lie in the same region as the one before. */
    oriel_region_t region = {0};
    for (int64_t i = 0, reach = high - low - piece->width; i < piece->runs.count; i++) {
        int64_t start = low + piece->runs.offsets[i];
        int64_t end = start + reach + oriel_runs_length(&piece->runs, i);
        if (start >= region.start && end <= region.end)
            continue;
        if (oriel_regions_find(&control->regions, owner, start, &region) != ORIEL_LOOKUP_FOUND)
            region = (oriel_region_t){0};
        if (end <= region.end)
            continue;
        *missing = oriel_piece_column(piece, i);
        oriel_lookup_t lookup = cover_vector(control, owner, missing, writes);
        if (lookup != ORIEL_LOOKUP_FOUND)
            return lookup;
    }
    return ORIEL_LOOKUP_FOUND;
}

/* An operation may cross from one region to the next, or skip the gaps between them. */
static oriel_locality_t check_many_regions(oriel_target_t *target, oriel_process_t *owner,
                                           oriel_action_t action, const oriel_access_t *access,
                                           int64_t offset)
{
    oriel_lookup_t lookup = ORIEL_LOOKUP_FOUND;
    oriel_cursor_t cursor;
    oriel_piece_t piece;
    oriel_vector_t missing;
    oriel_cursor_open_pieces(&cursor, &access->target, offset, access->bytes);
    for (int64_t left = access->bytes, taken;
         lookup == ORIEL_LOOKUP_FOUND && left > 0 &&
         (taken = oriel_cursor_take_piece(&cursor, left, INT64_MAX, &piece)) > 0;
         left -= taken)
        lookup =
            oriel_range_cover(target->control, owner, &piece, action != ORIEL_ACTION_GET, &missing);
    if (lookup == ORIEL_LOOKUP_MISSING)
        return ORIEL_OUT_OF_RANGE;
    if (owner != NULL)
        return ORIEL_SCATTERED;
    return oriel_exposure_has_gpu(&target->win->exposure) ? ORIEL_ON_GPU : ORIEL_MAPPED;
}

/* The next operation is nearly always on the same region, and then needs no search. */
static void cache_region(oriel_target_t *target, const oriel_region_t *found, int64_t base)
{
    oriel_view_region_t *last = &target->view.region;
    if (atomic_exchange_explicit(&target->is_caching_region, true, memory_order_acquire))
        return;
    uint64_t odd = last->sequence | 1;
    oriel_store_field(last->sequence, odd);
    if (last->generation == NULL)
        last->generation = (const uint64_t *)&target->control->regions.generation;
    oriel_store_field(last->start, found->start);
    oriel_store_field(last->end, found->end);
    oriel_store_field(last->base, base);
    oriel_store_field(last->seen, found->generation);
    oriel_store_field(last->sequence, odd + 1);
    oriel_store_release(&target->is_caching_region, false);
}

static oriel_locality_t check_regions(oriel_target_t *target, oriel_action_t action,
                                      const oriel_access_t *access, oriel_range_t *range)
{
    oriel_process_t *owner = target->process == &oriel_self ? NULL : target->process;
    oriel_region_t region;
    if (oriel_regions_find(&target->control->regions, owner, range->low, &region) !=
            ORIEL_LOOKUP_FOUND ||
        range->high > region.end)
        return check_many_regions(target, owner, action, access, range->offset);
    if (ORIEL_UNLIKELY(region.segment == ORIEL_SEGMENT_GPU))
        return ORIEL_ON_GPU;
    if (owner != NULL) {
        void *start = oriel_process_reach(owner, (oriel_place_t){region.segment, region.start});
        if (start == NULL)
            return ORIEL_PRIVATE;
        range->base = oriel_address(start) - region.start;
    }
    cache_region(target, &region, range->base);
    return ORIEL_MAPPED;
}

static oriel_locality_t locate(oriel_target_t *target, oriel_action_t action,
                               const oriel_access_t *access, oriel_range_t *range)
{
    bool is_mapped = oriel_target_is(target, ORIEL_TARGET_MAPPED);
    if (range->low < 0)
        return ORIEL_OUT_OF_RANGE;
    if (target->win->flavor == ORIEL_DYNAMIC)
        return is_mapped ? check_regions(target, action, access, range) : ORIEL_UNCHECKED;
    if (range->high > target->size)
        return ORIEL_OUT_OF_RANGE;
    if (!is_mapped)
        return ORIEL_REMOTE;
    range->base = target->view.size > 0 ? target->view.base : target->control->memory.address;
    if (target->view.size > 0)
        return ORIEL_MAPPED;
    return target->control->memory.segment == ORIEL_SEGMENT_GPU ? ORIEL_ON_GPU : ORIEL_PRIVATE;
}

void oriel_range_check(oriel_target_t *target, oriel_action_t action, const oriel_access_t *access,
                       oriel_range_t *range)
{
    range->base = 0;
    if (__builtin_mul_overflow(access->disp, target->view.unit, &range->offset) ||
        !oriel_buffer_span(&access->target, range->offset, access->bytes, &range->low,
                           &range->high))
        *range = (oriel_range_t){.locality = ORIEL_OUT_OF_RANGE};
    else
        range->locality = locate(target, action, access, range);
}

oriel_status_t oriel_range_fail(const oriel_target_t *target, const oriel_access_t *access,
                                const oriel_range_t *range)
{
    if (range->low == range->high)
        return oriel_fail(ORIEL_ERR_RMA_RANGE,
                          "displacement %" PRId64 " with unit %" PRId64 " at rank %d overflows",
                          access->disp, target->view.unit, target->rank);
    if (target->win->flavor == ORIEL_DYNAMIC)
        return oriel_fail(ORIEL_ERR_RMA_RANGE,
                          "the bytes in [%#" PRIx64 ", %#" PRIx64
                          ") are not all attached at rank %d",
                          range->low, range->high, target->rank);
    return oriel_fail(ORIEL_ERR_RMA_RANGE,
                      "displacement %" PRId64 " reaches bytes [%" PRId64 ", %" PRId64
                      "), but the window at rank %d has %" PRId64 " bytes",
                      access->disp, range->low, range->high, target->rank, target->size);
}
