/* The mapped protocol: the origin itself loads, stores and reduces in the target's memory, which is
 * its own or lies in a neighbour's shared segment. An operation is complete when it returns, and a
 * flush is a memory fence.
 *
 * The functions here serve the commonest operations straight from the target's view, without
 * protocol selection. Each gives false, and does nothing, if it cannot. */
#ifndef ORIEL_UCX_PROTO_MAPPED_H
#define ORIEL_UCX_PROTO_MAPPED_H

#include "win/target.h"

/* Whether `bytes` adjacent bytes at the displacement are mapped and may be touched now. */
ORIEL_INLINE bool oriel_mapped_find(oriel_dev_win_t *win, oriel_access_t *access, int64_t bytes,
                                    oriel_view_t **view, int64_t *offset, char **address)
{
    if (!oriel_view_find(&win->views, access->rank, view) ||
        !oriel_view_locate(*view, access->disp, bytes, offset, address) ||
        oriel_gpu_may_be_present())
        return false;
    access->route = ORIEL_ROUTE_MAPPED;
    return true;
}

/* An accumulate or compare-and-swap, for an access with no layouts. */
ORIEL_INLINE bool oriel_mapped_update(oriel_dev_win_t *win, oriel_access_t *access,
                                      oriel_action_t action)
{
    int64_t offset;
    oriel_view_t *view;
    char *address;
    if (win->has_card_atomics ||
        !oriel_mapped_find(win, access, access->bytes, &view, &offset, &address))
        return false;
    oriel_memory_t memory = {oriel_address(address) - offset,
                             &((oriel_target_t *)view)->control->acc_locks};
    if (!oriel_apply_word(memory, offset, action, access))
        oriel_apply(memory, offset, action, access);
    return true;
}

/* A notification counter, if it exists and an increment from here would overtake none that is in a
 * message. Otherwise NULL. */
ORIEL_INLINE oriel_counter_t *oriel_mapped_counter(const oriel_target_t *target, int index)
{
    if (!oriel_target_is(target, ORIEL_TARGET_MAPPED) || oriel_target_is_pending(target))
        return NULL;
    const oriel_counters_t *counters = &target->control->counters;
    void *first = oriel_counters_has(counters, index)
                      ? oriel_process_reach(target->process, counters->place)
                      : NULL;
    return first != NULL ? oriel_counters_at(counters, oriel_address(first), index) : NULL;
}

#endif
