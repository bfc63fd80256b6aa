#include "api/api.h"

#include "progress/engine.h"
#include "proto/flush.h"
#include "sync/epoch.h"

/* With no progress thread, a loop of flushes may be the only chance that requests get. A poll then
 * takes a system call if there is a network, so not every flush makes one. */
static ORIEL_OUT_OF_LINE oriel_status_t progress_now_and_then(void)
{
    enum { FLUSHES_PER_POLL = 16 };
    static atomic_uint flushes;
    oriel_store_relaxed(&flushes, oriel_load_relaxed(&flushes) + 1);
    if (oriel_engine.peek() || oriel_load_relaxed(&flushes) % FLUSHES_PER_POLL == 0)
        oriel_progress();
    return ORIEL_OK;
}

ORIEL_INLINE oriel_status_t idle(void)
{
    return ORIEL_LIKELY(oriel_config.has_progress_thread) ? ORIEL_OK : progress_now_and_then();
}

static ORIEL_OUT_OF_LINE oriel_status_t flush_slowly(oriel_dev_win_t *win, int rank)
{
    oriel_wait_t wait = {.call = "MPI_Win_flush", .subject = win};
    oriel_target_t *target = oriel_epoch_target(&wait, win, rank);
    oriel_fence();
    return oriel_target_is_pending(target) ? oriel_flush_target(&wait, target, ORIEL_LEVEL_REMOTE)
                                           : idle();
}

oriel_status_t oriel_win_flush(oriel_dev_win_t *win, int rank)
{
    oriel_target_t *target = oriel_target_guess(win, rank);
    if (ORIEL_UNLIKELY(!oriel_epoch_is_open(win, target, rank) || oriel_target_is_pending(target)))
        return flush_slowly(win, rank);
    oriel_fence();
    return idle();
}

static ORIEL_OUT_OF_LINE oriel_status_t flush_all(const char *call, oriel_dev_win_t *win,
                                                  oriel_level_t level)
{
    return oriel_flush_window(&(oriel_wait_t){.call = call, .subject = win}, win, level);
}

oriel_status_t oriel_win_flush_all(oriel_dev_win_t *win)
{
    oriel_fence();
    if (ORIEL_UNLIKELY(oriel_load_field(win->views.has_pending)))
        return flush_all("MPI_Win_flush_all", win, ORIEL_LEVEL_REMOTE);
    return idle();
}

static ORIEL_OUT_OF_LINE oriel_status_t flush_locally(oriel_dev_win_t *win, int rank)
{
    oriel_target_t *target = oriel_target_find(win, rank);
    if (target == NULL || !oriel_target_is_pending(target))
        return idle();
    return oriel_flush_target(&(oriel_wait_t){.call = "MPI_Win_flush_local", .subject = win},
                              target, ORIEL_LEVEL_LOCAL);
}

/* The fence keeps a mapped get's loads ahead of later stores. On x86 it is no instruction. */
oriel_status_t oriel_win_flush_local(oriel_dev_win_t *win, int rank)
{
    atomic_thread_fence(memory_order_acquire);
    return ORIEL_UNLIKELY(oriel_load_field(win->views.has_local_work)) ? flush_locally(win, rank)
                                                                       : idle();
}

oriel_status_t oriel_win_flush_local_all(oriel_dev_win_t *win)
{
    atomic_thread_fence(memory_order_acquire);
    if (ORIEL_UNLIKELY(oriel_load_field(win->views.has_local_work)))
        return flush_all("MPI_Win_flush_local_all", win, ORIEL_LEVEL_LOCAL);
    return idle();
}

/* A program that polls its own memory with this is waiting for the very requests that it serves. */
oriel_status_t oriel_win_sync(oriel_dev_win_t *win)
{
    (void)win;
    oriel_progress();
    oriel_fence();
    return ORIEL_OK;
}

bool oriel_request_hold(oriel_dev_request_t *request)
{
    return request->is_held = request->target != NULL;
}

bool oriel_request_test(oriel_dev_request_t *request)
{
    if (!oriel_load_acquire(&request->is_complete))
        oriel_progress_for_test();
    if (!oriel_load_acquire(&request->is_complete))
        return false;
    if (!request->is_held)
        oriel_request_release(request, false);
    return true;
}

void oriel_request_wait(oriel_dev_request_t *request)
{
    oriel_wait_t wait = {.call = "MPI_Rget or its kin"};
    oriel_progress();
    while (!oriel_load_acquire(&request->is_complete))
        oriel_wait_step(&wait, "a request to complete", request->rank);
    if (!request->is_held)
        oriel_request_release(request, false);
}

bool oriel_request_set_callback(oriel_dev_request_t *request, void (*callback)(void *),
                                void *context)
{
    oriel_engine_lock();
    request->callback = callback;
    request->context = context;
    if (oriel_load_acquire(&request->is_complete))
        callback(context);
    oriel_engine_unlock();
    return true;
}
