/* MPI_Win_lock takes its target's lock: in shared memory if it can, and otherwise by a request and
 * a reply. An exclusive one also takes the window's global lock, and MPI_Win_lock_all only that. */
#include "api/passive.h"

#include "fabric/doorbell.h"
#include "fabric/link.h"
#include "lock/acquire.h"
#include "route/completion.h"
#include "route/lock_service.h"

#include <pthread.h>

typedef struct locker {
    oriel_locker_t base;
    oriel_wait_t wait;
    oriel_dev_win_t *win;
    oriel_peer_t *peer;
    oriel_lock_waiter_t waiter;
} locker_t;

/* Lets a rank that serves waiters look at a lock that has just been released. */
static ORIEL_OUT_OF_LINE void wake(const oriel_process_t *process)
{
    if (process != &oriel_self) {
        oriel_doorbell_ring(process);
        return;
    }
    oriel_engine_lock();
    oriel_engine_poll(ORIEL_EFFORT_QUICK);
    oriel_engine_unlock();
}

/* The rank whose control block holds the copy of the global lock that this one uses. */
static ORIEL_OUT_OF_LINE oriel_peer_t *find_leader(oriel_dev_win_t *win)
{
    oriel_peer_t *leader = oriel_peer_get(win, win->group->nodes.leader);
    bool must_join = leader->control == NULL;
    if (must_join)
        leader = oriel_peer_get(win, win->rank);
    oriel_engine_lock();
    if (oriel_peek(&win->leader) == NULL) {
        if (must_join)
            oriel_switch_join(&win->control->node_lock, &win->locks.tree);
        win->shard = &leader->control->node_lock.lock
                          .shards[win->group->nodes.local_rank % ORIEL_GLOBAL_LOCK_SHARDS];
        win->switches_alone = !must_join && win->group->nodes.count == 1;
        oriel_release(&win->leader, leader);
    }
    oriel_engine_unlock();
    return leader;
}

ORIEL_INLINE oriel_global_hold_t try_global(oriel_dev_win_t *win, oriel_lock_kind_t kind)
{
    if (ORIEL_UNLIKELY(oriel_acquire(&win->leader) == NULL))
        find_leader(win);
    return oriel_global_lock_try(win->shard, kind);
}

ORIEL_INLINE void release_global(oriel_dev_win_t *win, oriel_global_hold_t hold)
{
    if (ORIEL_UNLIKELY(oriel_global_lock_release(win->shard, hold)))
        wake(oriel_peek(&win->leader)->process);
}

static void await_mode(oriel_locker_t *base, oriel_lock_kind_t kind)
{
    locker_t *locker = (locker_t *)base;
    oriel_dev_win_t *win = locker->win;
    const oriel_peer_t *leader = oriel_peek(&win->leader);
    oriel_node_lock_t *node = &leader->control->node_lock;
    bool is_new = oriel_switch_request(node, kind);
    if (!(win->switches_alone && oriel_switch_progress_alone(node)) && is_new) {
        oriel_engine_lock();
        if (leader->rank == win->rank)
            oriel_lock_service_switch(win, win->rank, ORIEL_SWITCH_WANT, kind);
        else
            win->locks.tree.send(&win->locks.tree, leader->rank, ORIEL_SWITCH_WANT, kind);
        oriel_engine_unlock();
    }
    oriel_wait_step(&locker->wait,
                    kind == ORIEL_LOCK_SHARED ? "every exclusive lock to be released"
                                              : "every MPI_Win_lock_all to end",
                    -1);
}

static void release_global_for(oriel_locker_t *base, oriel_global_hold_t hold)
{
    release_global(((locker_t *)base)->win, hold);
}

static bool holds_another(oriel_locker_t *base)
{
    const locker_t *locker = (locker_t *)base;
    const oriel_peer_t *peer;
    for (uint32_t position = 0; (peer = oriel_peer_next(locker->win, &position)) != NULL;)
        if (oriel_peek(&peer->writer) == pthread_self())
            return true;
    return false;
}

static void request_target(oriel_locker_t *base)
{
    locker_t *locker = (locker_t *)base;
    oriel_peer_t *peer = locker->peer;
    oriel_dev_win_t *win = locker->win;
    if (peer->control != NULL) {
        locker->waiter = oriel_target_lock_enqueue(&peer->control->lock, locker->waiter.kind);
        return;
    }
    oriel_header_t header = {win->id, 0, win->rank, ORIEL_KIND_LOCK, 0, locker->waiter.kind};
    oriel_engine_lock();
    oriel_win_count_message(win, sizeof header);
    win->counters.round_trips++;
    peer->awaits_lock = true;
    if (!oriel_link_is_near(peer->process))
        oriel_farlink_count(ORIEL_ORIGIN, ORIEL_ERRAND_REPLY, 1);
    oriel_link_send(peer->process, ORIEL_ORIGIN,
                    oriel_message_copy(&header, sizeof header, sizeof header), NULL);
    oriel_engine_unlock();
}

static bool await_target(oriel_locker_t *base)
{
    locker_t *locker = (locker_t *)base;
    oriel_peer_t *peer = locker->peer;
    if (peer->control != NULL)
        oriel_release(&peer->hold, oriel_target_lock_poll(&peer->control->lock, &locker->waiter));
    if (oriel_acquire(&peer->hold) != ORIEL_HOLD_NONE)
        return true;
    oriel_wait_step(&locker->wait,
                    locker->waiter.kind == ORIEL_LOCK_SHARED ? "a shared lock"
                                                             : "an exclusive lock",
                    peer->rank);
    return false;
}

/* For a lock in shared memory, once the peer's operations are complete. A full fence. */
ORIEL_INLINE void release_mapped(oriel_peer_t *peer)
{
    oriel_hold_t hold = oriel_peek(&peer->hold);
    if (hold == ORIEL_HOLD_NONE) {
        oriel_fence();
        return;
    }
    oriel_poke(&peer->hold, ORIEL_HOLD_NONE);
    oriel_target_lock_release(&peer->control->lock, hold);
    if (ORIEL_UNLIKELY(atomic_load(&peer->control->remote_waiters) > 0))
        wake(peer->process);
}

static void release_target(oriel_locker_t *base)
{
    locker_t *locker = (locker_t *)base;
    if (locker->peer->control == NULL)
        oriel_complete_peer(&locker->wait, locker->peer, ORIEL_GOAL_UNLOCK);
    release_mapped(locker->peer);
}

static locker_t make_locker(const char *call, oriel_dev_win_t *win, oriel_peer_t *peer,
                            oriel_lock_kind_t kind)
{
    return (locker_t){{kind == ORIEL_LOCK_SHARED && peer != NULL ? NULL : win->shard, await_mode,
                       release_global_for, holds_another, request_target, await_target,
                       release_target},
                      {.call = call, .subject = win},
                      win,
                      peer,
                      {.kind = kind}};
}

static ORIEL_OUT_OF_LINE oriel_global_hold_t lock_slowly(oriel_peer_t *peer, oriel_lock_kind_t kind,
                                                         oriel_global_hold_t global)
{
    locker_t locker = make_locker("MPI_Win_lock", peer->win, peer, kind);
    if (kind == ORIEL_LOCK_EXCLUSIVE)
        return oriel_acquire_exclusive(&locker.base, global);
    request_target(&locker.base);
    while (!await_target(&locker.base))
        continue;
    return 0;
}

oriel_status_t oriel_win_lock(oriel_dev_win_t *win, oriel_lock_kind_t kind, int rank, int mode)
{
    if ((mode & ORIEL_MODE_NOCHECK) != 0) {
        oriel_fence();
        return ORIEL_OK;
    }
    oriel_peer_t *peer = oriel_peer_of(win, rank);
    oriel_global_hold_t global = kind == ORIEL_LOCK_EXCLUSIVE ? try_global(win, kind) : 0;
    oriel_hold_t hold = peer->control != NULL && (global != 0 || kind == ORIEL_LOCK_SHARED)
                            ? oriel_target_lock_try(&peer->control->lock, kind)
                            : ORIEL_HOLD_NONE;
    if (ORIEL_LIKELY(hold != ORIEL_HOLD_NONE))
        oriel_poke(&peer->hold, hold);
    else
        global = lock_slowly(peer, kind, global);
    peer->global_hold = global;
    if (kind == ORIEL_LOCK_EXCLUSIVE)
        oriel_poke(&peer->writer, pthread_self());
    return ORIEL_OK;
}

static ORIEL_OUT_OF_LINE oriel_status_t unlock_by_message(oriel_peer_t *peer)
{
    oriel_wait_t wait = {.call = "MPI_Win_unlock", .subject = peer->win};
    return oriel_complete_peer(&wait, peer, ORIEL_GOAL_UNLOCK);
}

oriel_status_t oriel_win_unlock(oriel_dev_win_t *win, int rank)
{
    oriel_peer_t *peer = oriel_peer_of(win, rank);
    oriel_global_hold_t global = peer->global_hold;
    peer->global_hold = 0;
    oriel_poke(&peer->writer, 0);
    oriel_status_t status = peer->control == NULL || oriel_acquire_field(peer->view.is_pending)
                                ? unlock_by_message(peer)
                                : ORIEL_OK;
    release_mapped(peer);
    if (global != 0)
        release_global(win, global);
    return status;
}

static ORIEL_OUT_OF_LINE oriel_global_hold_t lock_all_slowly(oriel_dev_win_t *win)
{
    locker_t locker = make_locker("MPI_Win_lock_all", win, NULL, ORIEL_LOCK_SHARED);
    return oriel_acquire_all(&locker.base);
}

oriel_status_t oriel_win_lock_all(oriel_dev_win_t *win, int mode)
{
    if ((mode & ORIEL_MODE_NOCHECK) != 0) {
        oriel_fence();
        return ORIEL_OK;
    }
    oriel_global_hold_t hold = try_global(win, ORIEL_LOCK_SHARED);
    oriel_poke(&win->lock_all_hold, hold != 0 ? hold : lock_all_slowly(win));
    oriel_fence_after_atomic();
    return ORIEL_OK;
}

oriel_status_t oriel_win_unlock_all(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_unlock_all", .subject = win};
    oriel_global_hold_t hold = oriel_peek(&win->lock_all_hold);
    oriel_poke(&win->lock_all_hold, 0);
    oriel_status_t status = oriel_complete_window(&wait, win, ORIEL_GOAL_CLOSE);
    if (hold != 0)
        release_global(win, hold);
    else
        oriel_fence();
    return status;
}
