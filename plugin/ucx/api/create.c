#include "api/create.h"

#include "api/expose.h"
#include "api/notify.h"
#include "api/shared.h"
#include "base/agent_thread.h"
#include "fabric/nearlink.h"
#include "memory/pool.h"
#include "route/batch.h"
#include "route/completion.h"
#include "route/dispatch.h"
#include "route/keys.h"
#include "route/notice.h"
#include "wireup/bootstrap.h"
#include "wireup/collective.h"
#include "wireup/trouble.h"

#include <inttypes.h>
#include <stdlib.h>

/* What each rank tells the others, in the one allgather that makes a window. */
typedef struct offer {
    oriel_membership_t membership;
    uint64_t id; /* rank 0's is the window's */
    oriel_extent_t extent;
    oriel_place_t control;
    uint8_t status, flavor, alignment_bits;
    uint8_t noncontiguous, trouble, unused[3];
} offer_t;

static oriel_status_t allocate(int64_t size, int64_t alignment, oriel_owner_t owner, void **base)
{
    const char *cause;
    *base = oriel_pool_alloc(size, alignment, owner, &cause);
    if (*base == NULL)
        return oriel_fail(ORIEL_ERR_NO_MEM, "cannot allocate %" PRId64 " bytes: %s", size, cause);
    return ORIEL_OK;
}

static oriel_status_t start_serving(void)
{
    oriel_engine_lock();
    oriel_status_t status = oriel_nearlink_start(oriel_dispatch);
    if (status == ORIEL_OK)
        status = oriel_agent_start();
    oriel_engine_unlock();
    return status == ORIEL_OK ? oriel_bootstrap_check() : status;
}

/* Everything that can fail on one rank alone comes before the ranks meet. */
static oriel_status_t prepare(oriel_dev_win_t *win, oriel_win_params_t *params)
{
    oriel_hints_read(&win->hints, params->hints);
    void *control = NULL;
    oriel_status_t status = start_serving();
    if (status == ORIEL_OK)
        status = allocate(sizeof *win->control, 1, ORIEL_OWNER_DEVICE, &control);
    if (status != ORIEL_OK)
        return status;
    win->control = memset(control, 0, sizeof *win->control);
    win->exposure.memory.stripes = &win->control->stripes;
    if (win->flavor == ORIEL_DYNAMIC)
        win->exposure.regions = &win->control->regions;
    if (win->flavor == ORIEL_ALLOCATED) {
        if (params->size > 0)
            status =
                allocate(params->size, win->hints.alignment, ORIEL_OWNER_WINDOW, &win->allocation);
        params->base = win->allocation;
    }
    if (status == ORIEL_OK && (win->flavor == ORIEL_ALLOCATED || win->flavor == ORIEL_CREATED))
        status = oriel_expose(win, params->base, params->size);
    return status;
}

static offer_t make_offer(const oriel_dev_win_t *win, oriel_status_t status)
{
    static _Atomic(uint64_t) serial;
    return (offer_t){
        .membership = oriel_group_membership(),
        .id = oriel_mix(oriel_config.uid + atomic_fetch_add(&serial, 1)),
        .extent = win->extent,
        .control = oriel_segment_place(win->control, sizeof *win->control),
        .status = (uint8_t)status,
        .flavor = (uint8_t)win->flavor,
        .alignment_bits = (uint8_t)__builtin_ctzll((uint64_t)oriel_max(win->hints.alignment, 1)),
        .noncontiguous = win->hints.noncontiguous,
        .trouble = oriel_trouble_note(),
    };
}

static oriel_status_t judge(const oriel_dev_win_t *win, const offer_t *offers)
{
    for (int rank = 0; rank < win->size; rank++) {
        if (offers[rank].status != ORIEL_OK)
            return oriel_fail(offers[rank].status, "rank %d could not make its part of the window",
                              rank);
        if (offers[rank].flavor != offers[0].flavor)
            return oriel_fail(ORIEL_ERR_OTHER, "ranks 0 and %d ask for different kinds of window",
                              rank);
    }
    return ORIEL_OK;
}

static void adopt(oriel_dev_win_t *win, const offer_t *offers)
{
    const oriel_group_t *group = win->group;
    win->id = offers[0].id;
    win->controls = oriel_must(calloc((size_t)group->neighbour_count, sizeof *win->controls));
    for (int i = 0; i < group->neighbour_count; i++)
        win->controls[i] = offers[group->neighbours[i]].control;
    bool is_uniform = true;
    for (int rank = 0; rank < win->size; rank++) {
        is_uniform &= memcmp(&offers[rank].extent, &win->extent, sizeof win->extent) == 0;
        if (win->flavor == ORIEL_SHARED) {
            win->hints.noncontiguous &= offers[rank].noncontiguous;
            if (offers[rank].alignment_bits > 0)
                win->hints.alignment =
                    oriel_max(win->hints.alignment, INT64_C(1) << offers[rank].alignment_bits);
        }
    }
    if (!is_uniform) {
        win->extents = oriel_must(calloc((size_t)win->size, sizeof *win->extents));
        for (int rank = 0; rank < win->size; rank++)
            win->extents[rank] = offers[rank].extent;
    }
    /* Only a rank that shares its node loses anything by a refused mapping. */
    if (group->neighbour_count > 1)
        oriel_trouble_compare(&offers->trouble, sizeof *offers, win->size, win->rank);
}

static void destroy(oriel_wait_t *wait, oriel_dev_win_t *win)
{
    oriel_engine_lock();
    oriel_dispatch_close(win);
    /* A thread that once put off a lock here may be finding out that it is gone. */
    while (ORIEL_UNLIKELY(oriel_acquire(&win->lock_takers) > 0))
        oriel_wait_step_locked(wait, "another thread's lock", -1);
    oriel_peer_t *peer;
    for (uint32_t position = 0; (peer = oriel_peer_next(win, &position)) != NULL;) {
        oriel_batch_forget(peer);
        oriel_keys_forget(peer);
    }
    oriel_peers_destroy(win);
    if (win->group != NULL)
        oriel_group_leave(win->group);
    oriel_expose_end(win);
    oriel_engine_unlock();
    oriel_notify_end(win);
    oriel_shared_destroy(win);
    if (win->flavor == ORIEL_ALLOCATED)
        oriel_pool_free(win->allocation, ORIEL_OWNER_WINDOW);
    oriel_pool_free(win->control, ORIEL_OWNER_DEVICE);
    free(win->controls);
    free(win->extents);
    free(win->targets);
    free(win->name);
    free(win);
}

static oriel_status_t make(const char *call, oriel_flavor_t flavor, oriel_win_params_t *params,
                           oriel_dev_win_t **made)
{
    const oriel_comm_t *comm = &params->comm;
    oriel_wait_t wait = {.call = call};
    oriel_dev_win_t *win = oriel_must(malloc(sizeof *win));
    *win = (oriel_dev_win_t){.flavor = flavor,
                             .rank = comm->rank,
                             .size = comm->size,
                             .extent = {params->size, params->disp_unit}};
    oriel_peers_init(win);
    oriel_status_t status = params->refused != ORIEL_OK ? params->refused : prepare(win, params);

    offer_t mine = make_offer(win, status);
    oriel_engine_lock();
    oriel_dispatch_expect();
    oriel_engine_unlock();
    offer_t *offers = oriel_allgather(&wait, comm, &mine, sizeof mine);
    if (status == ORIEL_OK)
        status = judge(win, offers);
    if (status == ORIEL_OK)
        status = oriel_group_join(&wait, comm, &offers->membership, sizeof *offers, oriel_dispatch,
                                  &win->group);
    if (status == ORIEL_OK)
        adopt(win, offers);
    if (status == ORIEL_OK && flavor == ORIEL_SHARED)
        status = oriel_shared_create(&wait, comm, win, &params->base);
    free(offers);
    oriel_engine_lock();
    oriel_dispatch_open(status == ORIEL_OK ? win : NULL);
    oriel_engine_unlock();
    if (status == ORIEL_OK)
        *made = win;
    else
        destroy(&wait, win);
    return status;
}

oriel_status_t oriel_win_create(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make("MPI_Win_create", ORIEL_CREATED, params, win);
}

oriel_status_t oriel_win_allocate(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make("MPI_Win_allocate", ORIEL_ALLOCATED, params, win);
}

oriel_status_t oriel_win_allocate_shared(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make("MPI_Win_allocate_shared", ORIEL_SHARED, params, win);
}

oriel_status_t oriel_win_create_dynamic(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make("MPI_Win_create_dynamic", ORIEL_DYNAMIC, params, win);
}

oriel_status_t oriel_win_free(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_free", .subject = win};
    oriel_status_t status = oriel_complete_window(&wait, win, ORIEL_GOAL_CLOSE);
    oriel_barrier(&wait, win);
    destroy(&wait, win);
    return status;
}
