/* Passive-target epochs. Each call returns holding its locks; lock/ has the algorithms.
 *
 * MPI_Win_lock takes its target's lock: in the control block if that is mapped, and otherwise by a
 * request and a reply. The release then travels behind the last batch. An exclusive lock also takes
 * the window's global lock, and MPI_Win_lock_all takes only that. */
#include "lock/acquire.h"
#include "progress/engine.h"
#include "proto/flush.h"
#include "sync/epoch.h"
#include "sync/lock_service.h"
#include "sync/sync.h"
#include "transport/transport.h"

typedef struct locker {
    oriel_locker_t base;
    oriel_wait_t wait;
    oriel_dev_win_t *win;
    oriel_target_t *target;
    oriel_lock_waiter_t waiter;
} locker_t;

/* Lets a rank that serves waiters look at a lock that has just been released. */
static ORIEL_OUT_OF_LINE void wake(const oriel_process_t *process)
{
    if (process != &oriel_self) {
        oriel_transport_wake(process);
        return;
    }
    oriel_engine_lock();
    oriel_engine_poll(ORIEL_POLL_QUICK);
    oriel_engine_unlock();
}

static ORIEL_OUT_OF_LINE void find_leader(oriel_dev_win_t *win)
{
    oriel_win_sync_t *sync = oriel_win_sync_of(win);
    const oriel_node_tree_t *nodes = &win->group->nodes;
    oriel_target_t *leader = oriel_target_make(win, nodes->leader);
    bool must_join = !oriel_target_is(leader, ORIEL_TARGET_MAPPED);
    if (must_join)
        leader = oriel_target_make(win, win->rank);
    oriel_engine_lock();
    if (oriel_load_relaxed(&sync->leader) == NULL) {
        if (must_join)
            oriel_lock_service_join(sync->service);
        sync->shard =
            &leader->control->node_lock.lock.shards[nodes->local_rank % ORIEL_GLOBAL_LOCK_SHARDS];
        sync->switches_alone = !must_join && nodes->count == 1;
        oriel_store_release(&sync->leader, leader);
    }
    oriel_engine_unlock();
}

ORIEL_INLINE oriel_global_shard_t *shard_of(oriel_dev_win_t *win)
{
    const oriel_win_sync_t *sync = oriel_win_sync_of(win);
    if (ORIEL_UNLIKELY(oriel_load_acquire(&sync->leader) == NULL))
        find_leader(win);
    return sync->shard;
}

ORIEL_INLINE void release_global(oriel_dev_win_t *win, oriel_global_hold_t hold)
{
    const oriel_win_sync_t *sync = oriel_win_sync_of(win);
    if (ORIEL_UNLIKELY(oriel_global_lock_release(sync->shard, hold)))
        wake(oriel_load_relaxed(&sync->leader)->process);
}

/* Completes the target's operations, and gives up the hold on its lock if there is one. */
ORIEL_INLINE oriel_status_t release_target(oriel_target_t *target, oriel_epoch_t *epoch)
{
    bool is_mapped = oriel_target_is(target, ORIEL_TARGET_MAPPED);
    oriel_hold_t hold = oriel_load_relaxed(&epoch->hold);
    oriel_store_relaxed(&epoch->hold, ORIEL_HOLD_NONE);
    oriel_status_t status = ORIEL_OK;
    if (ORIEL_UNLIKELY(!is_mapped || oriel_target_is_pending(target)))
        status =
            oriel_flush_targets(&(oriel_wait_t){.call = "MPI_Win_unlock", .subject = target->win},
                                &target, 1, ORIEL_LEVEL_CLOSE, is_mapped ? 0 : hold);
    if (!is_mapped || hold == ORIEL_HOLD_NONE) {
        oriel_fence();
        return status;
    }
    oriel_target_lock_release(&target->control->lock, hold);
    if (ORIEL_UNLIKELY(atomic_load(&target->control->remote_waiters) > 0))
        wake(target->process);
    return status;
}

/* The next six are the functions of an oriel_locker_t. */

static void await_mode(oriel_locker_t *base, oriel_lock_kind_t kind)
{
    locker_t *locker = (locker_t *)base;
    const oriel_win_sync_t *sync = oriel_win_sync_of(locker->win);
    const oriel_target_t *leader = oriel_load_relaxed(&sync->leader);
    oriel_node_lock_t *node = &leader->control->node_lock;
    bool is_new = oriel_switch_request(node, kind);
    if (!(sync->switches_alone && oriel_switch_progress_alone(node)) && is_new) {
        oriel_engine_lock();
        oriel_lock_service_want(sync->service, leader->rank, kind);
        oriel_engine_unlock();
    }
    oriel_wait_step(&locker->wait,
                    kind == ORIEL_LOCK_SHARED ? "every exclusive lock to be released"
                                              : "every MPI_Win_lock_all to end",
                    -1);
}

static void give_up_global(oriel_locker_t *base, oriel_global_hold_t hold)
{
    release_global(((locker_t *)base)->win, hold);
}

static bool holds_another(oriel_locker_t *base)
{
    oriel_target_t *target;
    for (uint32_t position = 0; (target = oriel_target_next(((locker_t *)base)->win, &position));) {
        const oriel_epoch_t *epoch = &oriel_target_sync_of(target)->epoch;
        if (oriel_load_acquire(&epoch->type) == ORIEL_EPOCH_LOCK_EXCLUSIVE &&
            pthread_equal(oriel_load_relaxed(&epoch->thread), pthread_self()))
            return true;
    }
    return false;
}

static void request_target(oriel_locker_t *base)
{
    locker_t *locker = (locker_t *)base;
    oriel_target_t *target = locker->target;
    oriel_lock_kind_t kind = locker->waiter.kind;
    if (oriel_target_is(target, ORIEL_TARGET_MAPPED)) {
        locker->waiter = oriel_target_lock_enqueue(&target->control->lock, kind);
        return;
    }
    oriel_engine_lock();
    locker->win->stats.round_trips++;
    oriel_target_sync_of(target)->awaits_grant = true;
    oriel_transport_expect_reply(target->process, 1);
    oriel_win_send(locker->win, target->rank,
                   (oriel_header_t){.kind = ORIEL_MSG_LOCK, .extra = kind}, NULL, 0, NULL);
    oriel_engine_unlock();
}

static bool await_target(oriel_locker_t *base)
{
    locker_t *locker = (locker_t *)base;
    oriel_target_t *target = locker->target;
    oriel_epoch_t *epoch = &oriel_target_sync_of(target)->epoch;
    if (oriel_target_is(target, ORIEL_TARGET_MAPPED))
        oriel_store_relaxed(&epoch->hold,
                            oriel_target_lock_poll(&target->control->lock, &locker->waiter));
    if (oriel_load_acquire(&epoch->hold) != ORIEL_HOLD_NONE)
        return true;
    oriel_wait_step(&locker->wait,
                    locker->waiter.kind == ORIEL_LOCK_SHARED ? "a shared lock"
                                                             : "an exclusive lock",
                    target->rank);
    return false;
}

static void give_up_target(oriel_locker_t *base)
{
    oriel_target_t *target = ((locker_t *)base)->target;
    release_target(target, &oriel_target_sync_of(target)->epoch);
}

bool oriel_lock_receive_grant(oriel_dev_win_t *win, const oriel_received_t *message)
{
    oriel_target_t *target = oriel_target_find(win, message->header.rank);
    oriel_hold_t hold = message->header.extra;
    if (target == NULL || !oriel_target_sync_of(target)->awaits_grant || hold == ORIEL_HOLD_NONE ||
        hold > ORIEL_HOLD_SHARED_ODD)
        return false;
    oriel_target_sync_of(target)->awaits_grant = false;
    oriel_transport_expect_reply(target->process, -1);
    oriel_store_release(&oriel_target_sync_of(target)->epoch.hold, hold);
    return true;
}

/* With no target, this is MPI_Win_lock_all. Returns the hold on the global lock, if it needs one.
 */
static ORIEL_OUT_OF_LINE oriel_global_hold_t lock_slowly(oriel_dev_win_t *win,
                                                         oriel_target_t *target,
                                                         oriel_lock_kind_t kind,
                                                         oriel_global_hold_t global)
{
    locker_t locker = {
        {NULL, await_mode, give_up_global, holds_another, request_target, await_target,
         give_up_target},
        {.call = target != NULL ? "MPI_Win_lock" : "MPI_Win_lock_all", .subject = win},
        win,
        target,
        {.kind = kind}};
    if (target == NULL || kind == ORIEL_LOCK_EXCLUSIVE) {
        locker.base.shard = shard_of(win);
        return target == NULL ? oriel_acquire_all(&locker.base)
                              : oriel_acquire_exclusive(&locker.base, global);
    }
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
    bool is_exclusive = kind == ORIEL_LOCK_EXCLUSIVE;
    oriel_target_t *target = oriel_target_of(win, rank);
    oriel_epoch_t *epoch = &oriel_target_sync_of(target)->epoch;
    assert(oriel_load_relaxed(&epoch->type) == ORIEL_EPOCH_FREE);
    oriel_global_hold_t global = is_exclusive ? oriel_global_lock_try(shard_of(win), kind) : 0;
    oriel_hold_t hold =
        oriel_target_is(target, ORIEL_TARGET_MAPPED) && (global != 0 || !is_exclusive)
            ? oriel_target_lock_try(&target->control->lock, kind)
            : ORIEL_HOLD_NONE;
    if (ORIEL_LIKELY(hold != ORIEL_HOLD_NONE))
        oriel_store_relaxed(&epoch->hold, hold);
    else
        global = lock_slowly(win, target, kind, global);
    epoch->global_hold = global;
    if (is_exclusive)
        oriel_store_relaxed(&epoch->thread, pthread_self());
    oriel_store_release(&epoch->type,
                        is_exclusive ? ORIEL_EPOCH_LOCK_EXCLUSIVE : ORIEL_EPOCH_LOCK_SHARED);
    return ORIEL_OK;
}

/* Returns the hold on the global lock that the epoch had, or 0. */
ORIEL_INLINE oriel_global_hold_t end(oriel_epoch_t *epoch)
{
    oriel_global_hold_t global = epoch->global_hold;
    epoch->global_hold = 0;
    oriel_store_relaxed(&epoch->type, ORIEL_EPOCH_FREE);
    return global;
}

oriel_status_t oriel_win_unlock(oriel_dev_win_t *win, int rank)
{
    oriel_target_t *target = oriel_target_of(win, rank);
    oriel_epoch_t *epoch = &oriel_target_sync_of(target)->epoch;
    oriel_global_hold_t global = end(epoch);
    oriel_status_t status = release_target(target, epoch);
    if (global != 0)
        release_global(win, global);
    return status;
}

oriel_status_t oriel_win_lock_all(oriel_dev_win_t *win, int mode)
{
    if ((mode & ORIEL_MODE_NOCHECK) != 0) {
        oriel_fence();
        return ORIEL_OK;
    }
    oriel_epoch_t *epoch = &oriel_win_sync_of(win)->epoch;
    oriel_global_hold_t global = oriel_global_lock_try(shard_of(win), ORIEL_LOCK_SHARED);
    epoch->global_hold = global != 0 ? global : lock_slowly(win, NULL, ORIEL_LOCK_SHARED, 0);
    oriel_store_relaxed(&epoch->type, ORIEL_EPOCH_LOCK_ALL);
    oriel_fence_after_atomic();
    return ORIEL_OK;
}

oriel_status_t oriel_win_unlock_all(oriel_dev_win_t *win)
{
    oriel_wait_t wait = {.call = "MPI_Win_unlock_all", .subject = win};
    oriel_status_t status = oriel_flush_window(&wait, win, ORIEL_LEVEL_CLOSE);
    oriel_global_hold_t global = end(&oriel_win_sync_of(win)->epoch);
    if (global != 0)
        release_global(win, global);
    else
        oriel_fence();
    return status;
}
