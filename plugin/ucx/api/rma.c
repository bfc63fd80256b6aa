#include "api/rma.h"

#include "api/passive.h"
#include "route/copy.h"
#include "route/flush.h"
#include "route/rkey.h"
#include "route/stream.h"

#include <inttypes.h>

typedef enum reach {
    REACH_REFUSED,
    REACH_MAPPED,
    REACH_PRIVATE,  /* a neighbour's, at a known address */
    REACH_REMOTE,   /* in range, and only its owner can get at it */
    REACH_MIXED,    /* a neighbour's, some of which may be mapped */
    REACH_UNCHECKED /* only its owner knows whether it is attached */
} reach_t;

/* Where an operation goes. `base` is the address of offset 0: ours if mapped, else the owner's. */
typedef struct aim {
    int64_t offset, low, high, base;
} aim_t;

/* An operation may cross from one region to the next, or skip the gaps between them. */
static reach_t reach_many_regions(oriel_peer_t *peer, oriel_process_t *owner,
                                  const oriel_access_t *access, const aim_t *aim)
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
        return REACH_REFUSED;
    return owner == NULL ? REACH_MAPPED : REACH_MIXED;
}

static reach_t reach_regions(oriel_peer_t *peer, const oriel_access_t *access, aim_t *aim)
{
    if (peer->control == NULL)
        return REACH_UNCHECKED;
    oriel_process_t *owner = peer->process == &oriel_self ? NULL : peer->process;
    oriel_region_t region;
    if (oriel_regions_find(&peer->control->regions, owner, aim->low, &region) !=
            ORIEL_LOOKUP_FOUND ||
        aim->high > region.end)
        return reach_many_regions(peer, owner, access, aim);
    if (owner == NULL)
        return REACH_MAPPED;
    void *start = oriel_mapping_reach(owner, (oriel_place_t){region.segment, region.start});
    if (start == NULL)
        return REACH_PRIVATE;
    aim->base = oriel_address(start) - region.start;
    return REACH_MAPPED;
}

static reach_t take_aim(oriel_peer_t *peer, const oriel_access_t *access, aim_t *aim)
{
    *aim = (aim_t){0};
    if (__builtin_mul_overflow(access->disp, peer->unit, &aim->offset) ||
        !oriel_buffer_span(&access->target, aim->offset, access->bytes, &aim->low, &aim->high)) {
        aim->low = aim->high = 0;
        return REACH_REFUSED;
    }
    if (aim->low < 0)
        return REACH_REFUSED;
    if (peer->win->flavor == ORIEL_DYNAMIC)
        return reach_regions(peer, access, aim);
    if (aim->high > peer->size)
        return REACH_REFUSED;
    if (peer->control == NULL)
        return REACH_REMOTE;
    aim->base = peer->mapped_size > 0 ? peer->memory.base : peer->control->memory.address;
    return peer->mapped_size > 0 ? REACH_MAPPED : REACH_PRIVATE;
}

static oriel_status_t refuse(const oriel_peer_t *peer, const oriel_access_t *access, aim_t aim)
{
    if (aim.low == aim.high)
        return oriel_fail(ORIEL_ERR_RMA_RANGE,
                          "displacement %" PRId64 " with unit %" PRId64 " at rank %d overflows",
                          access->disp, peer->unit, peer->rank);
    if (peer->win->flavor == ORIEL_DYNAMIC)
        return oriel_fail(ORIEL_ERR_RMA_RANGE,
                          "the bytes in [%#" PRIx64 ", %#" PRIx64
                          ") are not all attached at rank %d",
                          aim.low, aim.high, peer->rank);
    return oriel_fail(ORIEL_ERR_RMA_RANGE,
                      "displacement %" PRId64 " reaches bytes [%" PRId64 ", %" PRId64
                      "), but the window at rank %d has %" PRId64 " bytes",
                      access->disp, aim.low, aim.high, peer->rank, peer->size);
}

/* Tries the routes that move a put or get without the target's CPU, and returns the one taken. */
static oriel_route_t bypass(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                            oriel_access_t *access, reach_t reach, const aim_t *aim)
{
    const oriel_buffer_t *local = action == ORIEL_ACTION_PUT ? &access->origin : &access->result;
    int64_t run = oriel_access_is_flat(action, access) ? access->bytes : 0;
    if (reach == REACH_PRIVATE && run > 0 && run >= oriel_config.copy_min &&
        oriel_copy_across(peer->process, action == ORIEL_ACTION_PUT, local->address,
                          aim->base + aim->offset, run)) {
        atomic_fetch_add_explicit(&peer->win->counters.copy_bytes, run, memory_order_relaxed);
        return ORIEL_ROUTE_COPY;
    }
    if (peer->control == NULL && run >= oriel_transport_rkey_min(peer->process->is_neighbour) &&
        oriel_rkey_submit(wait, peer, action, access, aim->offset, aim->low, aim->high))
        return ORIEL_ROUTE_RKEY;
    return ORIEL_ROUTE_UNKNOWN;
}

static oriel_status_t forward(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                              oriel_access_t *access, reach_t reach, const aim_t *aim)
{
    if (action <= ORIEL_ACTION_GET &&
        (access->route = bypass(wait, peer, action, access, reach, aim)) != ORIEL_ROUTE_UNKNOWN)
        return ORIEL_OK;
    access->route = reach == REACH_PRIVATE ? ORIEL_ROUTE_PRIVATE_MESSAGE : ORIEL_ROUTE_MESSAGE;
    /* A later accumulate on a mapped part would overtake this one. And a request cannot fail. */
    bool is_fallible = reach == REACH_UNCHECKED && access->request && oriel_action_fetches(action);
    if (ORIEL_LIKELY(reach != REACH_MIXED && !is_fallible)) {
        oriel_stream_submit(wait, peer, action, aim->offset, access);
        return ORIEL_OK;
    }
    oriel_dev_request_t **request = access->request;
    access->request = NULL;
    oriel_stream_submit(wait, peer, action, aim->offset, access);
    access->request = request;
    return oriel_flush_peer(wait, peer, is_fallible ? ORIEL_GOAL_LOCAL : ORIEL_GOAL_REMOTE);
}

/* Any operation, by any route. */
static ORIEL_OUT_OF_LINE oriel_status_t operate(oriel_dev_win_t *win, oriel_access_t *access,
                                                oriel_action_t action, const char *call)
{
    oriel_wait_t wait = {.call = call, .win = win};
    oriel_peer_t *peer = oriel_peer_guess(win, access->rank);
    if (!oriel_peer_is_open(win, peer, access->rank))
        oriel_peer_admit(&wait, peer = oriel_peer_get(win, access->rank));
    aim_t aim;
    reach_t reach = take_aim(peer, access, &aim);
    if (ORIEL_UNLIKELY(reach == REACH_REFUSED))
        return refuse(peer, access, aim);
    if (reach != REACH_MAPPED)
        return forward(&wait, peer, action, access, reach, &aim);
    access->route = ORIEL_ROUTE_MAPPED;
    oriel_apply((oriel_memory_t){aim.base, peer->memory.stripes}, aim.offset, action, access);
    return ORIEL_OK;
}

/* The peer, if `bytes` adjacent bytes at the displacement are mapped and may be touched now. */
ORIEL_INLINE oriel_peer_t *mapped_peer(oriel_dev_win_t *win, oriel_access_t *access, int64_t bytes,
                                       int64_t *offset)
{
    oriel_peer_t *peer = oriel_peer_guess(win, access->rank);
    if (ORIEL_UNLIKELY(!oriel_peer_is_open(win, peer, access->rank) ||
                       __builtin_mul_overflow(access->disp, peer->unit, offset) || *offset < 0 ||
                       *offset > peer->mapped_size - bytes))
        return NULL;
    access->route = ORIEL_ROUTE_MAPPED;
    return peer;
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
    oriel_peer_t *peer;
    if (ORIEL_UNLIKELY(!oriel_access_is_flat(action, access) ||
                       (peer = mapped_peer(win, access, bytes, &offset)) == NULL))
        return operate(win, access, action, call);
    char *window = oriel_pointer(peer->memory.base + offset);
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
    oriel_peer_t *peer = mapped_peer(win, access, width, &offset);
    return ORIEL_LIKELY(peer != NULL) &&
           oriel_apply_word(oriel_pointer(peer->memory.base + offset),
                            oriel_stripe_of(peer->memory.stripes, offset), action, access,
                            (size_t)width);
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
