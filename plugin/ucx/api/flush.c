#include "api/flush.h"

#include "api/admission.h"
#include "route/completion.h"
#include "state/request.h"

/* With no agent, a loop of flushes may be the only chance that requests get. A visit then
 * takes a system call if there is a network, so not every flush makes one. */
static ORIEL_OUT_OF_LINE oriel_status_t visit_now_and_then(void)
{
    enum { FLUSHES_PER_VISIT = 16 };
    static atomic_uint flushes;
    oriel_poke(&flushes, oriel_peek(&flushes) + 1);
    if (oriel_engine.peek() || oriel_peek(&flushes) % FLUSHES_PER_VISIT == 0)
        oriel_visit();
    return ORIEL_OK;
}

ORIEL_INLINE oriel_status_t idle(void)
{
    return ORIEL_LIKELY(oriel_config.agent) ? ORIEL_OK : visit_now_and_then();
}

static ORIEL_OUT_OF_LINE oriel_status_t flush_slowly(oriel_dev_win_t *win, int rank)
{
    oriel_wait_t wait = {.call = "MPI_Win_flush", .subject = win};
    oriel_peer_t *peer = oriel_peer_get(win, rank);
    oriel_peer_admit(&wait, peer);
    oriel_fence();
    return oriel_acquire_field(peer->view.is_pending)
               ? oriel_complete_peer(&wait, peer, ORIEL_GOAL_REMOTE)
               : idle();
}

oriel_status_t oriel_win_flush(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_guess(win, rank);
    if (ORIEL_UNLIKELY(!oriel_peer_is_open(win, peer, rank) ||
                       oriel_acquire_field(peer->view.is_pending)))
        return flush_slowly(win, rank);
    oriel_fence();
    return idle();
}

static ORIEL_OUT_OF_LINE oriel_status_t flush_all(const char *call, oriel_dev_win_t *win,
                                                  oriel_goal_t goal)
{
    return oriel_complete_window(&(oriel_wait_t){.call = call, .subject = win}, win, goal);
}

oriel_status_t oriel_win_flush_all(oriel_dev_win_t *win)
{
    oriel_fence();
    if (ORIEL_UNLIKELY(oriel_acquire_field(win->views.has_pending)))
        return flush_all("MPI_Win_flush_all", win, ORIEL_GOAL_REMOTE);
    return idle();
}

static ORIEL_OUT_OF_LINE oriel_status_t flush_locally(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_find(win, rank);
    if (peer == NULL || !oriel_acquire_field(peer->view.is_pending))
        return idle();
    return oriel_complete_peer(&(oriel_wait_t){.call = "MPI_Win_flush_local", .subject = win}, peer,
                               ORIEL_GOAL_LOCAL);
}

/* The fence keeps a mapped get's loads ahead of later stores. On x86 it is no instruction. */
oriel_status_t oriel_win_flush_local(oriel_dev_win_t *win, int rank)
{
    atomic_thread_fence(memory_order_acquire);
    return ORIEL_UNLIKELY(oriel_acquire_field(win->views.has_local_work)) ? flush_locally(win, rank)
                                                                          : idle();
}

oriel_status_t oriel_win_flush_local_all(oriel_dev_win_t *win)
{
    atomic_thread_fence(memory_order_acquire);
    if (ORIEL_UNLIKELY(oriel_acquire_field(win->views.has_local_work)))
        return flush_all("MPI_Win_flush_local_all", win, ORIEL_GOAL_LOCAL);
    return idle();
}

/* A program that polls its own memory with this is waiting for the very requests that it serves. */
oriel_status_t oriel_win_sync(oriel_dev_win_t *win)
{
    (void)win;
    oriel_visit();
    oriel_fence();
    return ORIEL_OK;
}

bool oriel_request_test(oriel_dev_request_t *request)
{
    if (!oriel_acquire(&request->is_complete))
        oriel_visit_to_test();
    if (!oriel_acquire(&request->is_complete))
        return false;
    free(request);
    return true;
}

void oriel_request_wait(oriel_dev_request_t *request)
{
    oriel_wait_t wait = {.call = "MPI_Rget or its kin"};
    oriel_visit();
    while (!oriel_acquire(&request->is_complete))
        oriel_wait_step(&wait, "a request to complete", request->rank);
    free(request);
}

bool oriel_request_set_callback(oriel_dev_request_t *request, void (*callback)(void *),
                                void *context)
{
    oriel_engine_lock();
    request->callback = callback;
    request->context = context;
    if (oriel_acquire(&request->is_complete))
        callback(context);
    oriel_engine_unlock();
    return true;
}
