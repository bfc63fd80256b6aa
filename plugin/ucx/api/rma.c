#include "api/rma.h"

#include "api/admission.h"
#include "route/forward.h"

/* Any operation, by any route. */
static ORIEL_OUT_OF_LINE oriel_status_t operate(oriel_dev_win_t *win, oriel_access_t *access,
                                                oriel_action_t action, const char *call)
{
    oriel_wait_t wait = {.call = call, .subject = win};
    oriel_peer_t *peer = oriel_peer_guess(win, access->rank);
    if (!oriel_peer_is_open(win, peer, access->rank))
        oriel_peer_admit(&wait, peer = oriel_peer_get(win, access->rank));
    oriel_aim_t aim;
    oriel_reach_t reach = oriel_aim_take(peer, access, &aim);
    if (ORIEL_UNLIKELY(reach == ORIEL_REACH_REFUSED))
        return oriel_aim_refuse(peer, access, &aim);
    if (reach != ORIEL_REACH_MAPPED)
        return oriel_forward(&wait, peer, action, access, reach, &aim);
    access->route = ORIEL_ROUTE_MAPPED;
    oriel_apply((oriel_memory_t){aim.base, &peer->control->stripes}, aim.offset, action, access);
    return ORIEL_OK;
}

/* Whether `bytes` adjacent bytes at the displacement are mapped and may be touched now. */
ORIEL_INLINE bool is_in_view(oriel_dev_win_t *win, oriel_access_t *access, int64_t bytes,
                             oriel_view_t **view, int64_t *offset, char **address)
{
    if (!oriel_view_find(&win->views, access->rank, view) ||
        !oriel_view_locate(*view, access->disp, bytes, offset, address))
        return false;
    access->route = ORIEL_ROUTE_MAPPED;
    return true;
}

static ORIEL_OUT_OF_LINE oriel_status_t copy_run(void *to, const void *from, int64_t bytes)
{
    oriel_kernels->copy(to, 0, from, 0, bytes, 1);
    return ORIEL_OK;
}

/* Every call below is a tail call, so the short cases need no stack frame. */
ORIEL_INLINE oriel_status_t move(oriel_dev_win_t *win, oriel_access_t *access,
                                 oriel_action_t action, const char *call)
{
    const oriel_buffer_t *local = action == ORIEL_ACTION_PUT ? &access->origin : &access->result;
    int64_t offset, bytes = access->bytes;
    oriel_view_t *view;
    char *window;
    if (ORIEL_UNLIKELY(!oriel_access_is_flat(action, access) ||
                       !is_in_view(win, access, bytes, &view, &offset, &window)))
        return operate(win, access, action, call);
    char *to = action == ORIEL_ACTION_PUT ? window : local->address;
    const char *from = action == ORIEL_ACTION_PUT ? local->address : window;
    if (ORIEL_LIKELY(bytes == 8))
        memmove(to, from, 8);
    else if (bytes == 4)
        memmove(to, from, 4);
    else
        return copy_run(to, from, bytes);
    return ORIEL_OK;
}

ORIEL_INLINE bool update_word(oriel_dev_win_t *win, oriel_access_t *access, oriel_action_t action,
                              int64_t width)
{
    int64_t offset;
    oriel_view_t *view;
    char *address;
    return ORIEL_LIKELY(is_in_view(win, access, width, &view, &offset, &address)) &&
           oriel_apply_word(address,
                            oriel_stripe_of(&((oriel_peer_t *)view)->control->stripes, offset),
                            action, access, (size_t)width);
}

/* For an access with no layouts. */
ORIEL_INLINE oriel_status_t update(oriel_dev_win_t *win, oriel_access_t *access,
                                   oriel_action_t action, const char *call)
{
    if (ORIEL_LIKELY(access->bytes == 8)
            ? update_word(win, access, action, 8)
            : access->bytes == 4 && update_word(win, access, action, 4))
        return ORIEL_OK;
    return operate(win, access, action, call);
}

/* Without an agent each flush is a chance to serve others, so the device must see it. */
const oriel_views_t *oriel_win_views(oriel_dev_win_t *win)
{
    return oriel_config.agent ? &win->views : NULL;
}

oriel_status_t oriel_put(oriel_dev_win_t *win, oriel_access_t *access)
{
    return move(win, access, ORIEL_ACTION_PUT, "MPI_Put");
}

oriel_status_t oriel_get(oriel_dev_win_t *win, oriel_access_t *access)
{
    return move(win, access, ORIEL_ACTION_GET, "MPI_Get");
}

oriel_status_t oriel_accumulate(oriel_dev_win_t *win, oriel_access_t *access)
{
    if (ORIEL_UNLIKELY(!oriel_access_is_flat(ORIEL_ACTION_ACCUMULATE, access)))
        return operate(win, access, ORIEL_ACTION_ACCUMULATE, "MPI_Accumulate");
    return update(win, access, ORIEL_ACTION_ACCUMULATE, "MPI_Accumulate");
}

oriel_status_t oriel_get_accumulate(oriel_dev_win_t *win, oriel_access_t *access)
{
    if (!oriel_access_is_flat(ORIEL_ACTION_FETCH, access))
        return operate(win, access, ORIEL_ACTION_FETCH, "MPI_Get_accumulate");
    return update(win, access, ORIEL_ACTION_FETCH, "MPI_Get_accumulate");
}

oriel_status_t oriel_fetch_and_op(oriel_dev_win_t *win, oriel_access_t *access)
{
    return update(win, access, ORIEL_ACTION_FETCH, "MPI_Fetch_and_op");
}

oriel_status_t oriel_compare_and_swap(oriel_dev_win_t *win, oriel_access_t *access)
{
    return update(win, access, ORIEL_ACTION_SWAP, "MPI_Compare_and_swap");
}
