/* Makes and frees windows. */
#include "state/window.h"

#include "api/active.h"
#include "api/expose.h"
#include "api/shared.h"
#include "fabric/link.h"
#include "fabric/pool.h"
#include "route/agent.h"
#include "route/flush.h"
#include "route/serve.h"
#include "wireup/bootstrap.h"

#include <inttypes.h>
#include <stdlib.h>

/* What each rank tells the others, in the one allgather that makes a window. */
typedef struct offer {
    oriel_badge_t badge;
    uint64_t id; /* rank 0's is the window's */
    oriel_extent_t extent;
    oriel_place_t control;
    uint8_t status, flavor, alignment_bits;
    bool noncontiguous, has_trouble, has_warned;
    uint8_t unused[2];
} offer_t;

static oriel_status_t allocate(int64_t size, int64_t alignment, void **base)
{
    const char *cause;
    *base = oriel_pool_alloc(size, alignment, &cause);
    if (*base == NULL)
        return oriel_fail(ORIEL_ERR_NO_MEM, "cannot allocate %" PRId64 " bytes: %s", size, cause);
    return ORIEL_OK;
}

static oriel_status_t start_serving(void)
{
    oriel_progress_lock();
    oriel_status_t status = oriel_link_start();
    if (status == ORIEL_OK)
        status = oriel_agent_start();
    oriel_progress_unlock();
    return status == ORIEL_OK ? oriel_bootstrap_check() : status;
}

/* Everything that can fail on one rank alone comes before the ranks meet. */
static oriel_status_t prepare(oriel_dev_win_t *win, oriel_win_params_t *params)
{
    oriel_hints_read(&win->hints, params->hints);
    void *control = NULL;
    oriel_status_t status = start_serving();
    if (status == ORIEL_OK)
        status = allocate(sizeof *win->control, 1, &control);
    if (status != ORIEL_OK)
        return status;
    win->control = memset(control, 0, sizeof *win->control);
    win->exposure.memory.stripes = &win->control->stripes;
    win->registers = oriel_config.force == ORIEL_FORCE_RKEY;
    if (win->flavor == ORIEL_DYNAMIC)
        win->exposure.regions = &win->control->regions;
    if (win->flavor == ORIEL_ALLOCATED) {
        if (params->size > 0)
            status = allocate(params->size, win->hints.alignment, &win->allocation);
        if (status == ORIEL_OK)
            oriel_pool_settle(params->base = win->allocation, params->size);
    }
    if (status == ORIEL_OK && (win->flavor == ORIEL_ALLOCATED || win->flavor == ORIEL_CREATED))
        status = oriel_expose(win, params->base, params->size);
    return status;
}

static offer_t make_offer(const oriel_dev_win_t *win, oriel_status_t status)
{
    static _Atomic(uint64_t) serial;
    return (offer_t){
        .badge = oriel_group_badge(),
        .id = oriel_mix(oriel_config.uid + atomic_fetch_add(&serial, 1)),
        .extent = win->extent,
        .control = oriel_segment_place(win->control, sizeof *win->control),
        .status = (uint8_t)status,
        .flavor = (uint8_t)win->flavor,
        .alignment_bits = (uint8_t)__builtin_ctzll((uint64_t)oriel_max(win->hints.alignment, 1)),
        .noncontiguous = win->hints.noncontiguous,
        .has_trouble = oriel_mapping_has_trouble(),
        .has_warned = oriel_mapping_has_warned(),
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

/* Only a rank that shares its node loses anything by a refused mapping. */
static void warn_of_trouble(const oriel_dev_win_t *win, const offer_t *offers)
{
    int speaker = -1;
    bool has_warned = false;
    for (int rank = win->size - 1; rank >= 0; rank--) {
        speaker = offers[rank].has_trouble ? rank : speaker;
        has_warned |= offers[rank].has_warned;
    }
    oriel_mapping_note_rank(win->rank);
    if (has_warned || (speaker >= 0 && (speaker != win->rank || win->group->neighbour_count > 1)))
        oriel_mapping_warn(!has_warned && speaker == win->rank);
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
    if (win->size > 1)
        warn_of_trouble(win, offers);
}

static void destroy(oriel_dev_win_t *win)
{
    oriel_progress_lock();
    oriel_serve_withdraw(win);
    oriel_peers_destroy(win);
    if (win->group != NULL)
        oriel_group_leave(win->group);
    oriel_progress_unlock();
    oriel_expose_end(win);
    oriel_shared_destroy(win);
    oriel_pool_free(win->allocation);
    oriel_pool_free(win->control);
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
    *win = (oriel_dev_win_t){.pass = 1,
                             .flavor = flavor,
                             .rank = comm->rank,
                             .size = comm->size,
                             .extent = {params->size, params->disp_unit}};
    oriel_peers_init(win);
    oriel_status_t status = params->refused != ORIEL_OK ? params->refused : prepare(win, params);

    offer_t mine = make_offer(win, status);
    offer_t *offers = oriel_must(malloc((size_t)comm->size * sizeof *offers));
    oriel_serve_expect();
    oriel_wait_allgather(&wait, comm, &mine, offers, sizeof mine);
    if (status == ORIEL_OK)
        status = judge(win, offers);
    if (status == ORIEL_OK) {
        win->group = oriel_group_join(&wait, comm, &offers[0].badge, sizeof *offers);
        adopt(win, offers);
        if (flavor == ORIEL_SHARED)
            status = oriel_shared_create(&wait, comm, win, &params->base);
    }
    free(offers);
    if (status == ORIEL_OK)
        oriel_expose_to_network(win);
    oriel_serve_open(status == ORIEL_OK ? win : NULL);
    if (status == ORIEL_OK)
        *made = win;
    else
        destroy(win);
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
    oriel_wait_t wait = {.call = "MPI_Win_free", .win = win};
    oriel_status_t status = oriel_flush_pending(&wait, ORIEL_GOAL_REMOTE);
    oriel_barrier(&wait);
    destroy(win);
    return status;
}
