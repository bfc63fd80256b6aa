#include "api/agreement.h"
#include "api/api.h"
#include "api/dispatch.h"
#include "api/expose.h"
#include "api/shared.h"
#include "progress/thread.h"
#include "proto/flush.h"
#include "proto/gpu.h"
#include "proto/message.h"
#include "proto/select.h"
#include "shmem/pool.h"
#include "sync/notify.h"
#include "sync/sync.h"
#include "transport/transport.h"

#include <inttypes.h>
#include <stdlib.h>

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
    oriel_status_t status = oriel_shm_start();
    if (status == ORIEL_OK)
        status = oriel_progress_thread_start();
    oriel_engine_unlock();
    return status == ORIEL_OK ? oriel_wireup_check() : status;
}

/* Everything that can fail on one rank alone comes before the ranks meet. */
static oriel_status_t prepare(oriel_dev_win_t *win, oriel_win_params_t *params)
{
    if (params->closes_pages)
        oriel_config.pages_may_close = true;
    oriel_hints_read(&win->hints, params->hints);
    oriel_store_relaxed(&win->is_host_only, win->hints.is_host_only);
    if (oriel_gpu_may_be_present() && oriel_gpu_look() && params->may_decline &&
        oriel_gpu_other_runtime() != NULL && !win->hints.is_host_only)
        return ORIEL_DECLINED;
    void *control = NULL;
    oriel_status_t status = start_serving();
    if (status == ORIEL_OK)
        status = allocate(sizeof *win->control, 1, ORIEL_OWNER_DEVICE, &control);
    if (status != ORIEL_OK)
        return status;
    win->control = memset(control, 0, sizeof *win->control);
    win->exposure.memory.acc_locks = &win->control->acc_locks;
    if (win->flavor == ORIEL_DYNAMIC) {
        win->exposure.regions = &win->control->regions;
        win->control->serves_unattached = params->serves_unattached;
    }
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

static void destroy(oriel_dev_win_t *win)
{
    oriel_engine_lock();
    oriel_dispatch_close(win);
    for (int i = 0; i < ORIEL_FLUSHED_PROTOS; i++)
        oriel_flushed_protos[i]->cleanup(win);
    oriel_gpu_cleanup(win);
    oriel_targets_destroy(win);
    oriel_expose_end(win);
    /* This may close endpoints, so it comes after every rkey has gone. */
    if (win->group != NULL)
        oriel_group_release(win->group);
    oriel_engine_unlock();
    oriel_notify_end(win);
    oriel_window_table_release(oriel_process_windows(&oriel_self), win->slot);
    oriel_shared_destroy(win);
    if (win->flavor == ORIEL_ALLOCATED)
        oriel_pool_free(win->allocation, ORIEL_OWNER_WINDOW);
    oriel_pool_free(win->control, ORIEL_OWNER_DEVICE);
    free(win->infos);
    oriel_states_free(&win->states);
    free(win->hints.asserted_kinds);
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
                             .slot = ORIEL_WINDOW_NO_SLOT,
                             .extent = {params->size, params->disp_unit}};
    oriel_targets_init(win);
    oriel_status_t status = params->refused != ORIEL_OK ? params->refused : prepare(win, params);

    oriel_engine_lock();
    oriel_dispatch_expect();
    oriel_engine_unlock();
    status = oriel_agree(&wait, params, win, status);
    if (status == ORIEL_OK && flavor == ORIEL_SHARED)
        status = oriel_shared_create(&wait, comm, win, &params->base);
    if (status == ORIEL_OK && flavor == ORIEL_ALLOCATED)
        params->base = oriel_expose_allocation(win);
    oriel_engine_lock();
    oriel_dispatch_open(status == ORIEL_OK ? win : NULL);
    oriel_engine_unlock();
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
    oriel_wait_t wait = {.call = "MPI_Win_free", .subject = win};
    oriel_message_prepare_free(win);
    oriel_status_t status = oriel_flush_window(&wait, win, ORIEL_LEVEL_CLOSE);
    oriel_gpu_close_mappings(win);
    oriel_barrier(&wait, win);
    destroy(win);
    return status;
}
