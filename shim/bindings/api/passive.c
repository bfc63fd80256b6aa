/* Opening and closing passive-target epochs. */
#include "forward.h"
#include "object/epoch.h"
#include "polling.h"

ORIEL_INLINE bool is_lock_assertion(int assertion)
{
    return (assertion & ~MPI_MODE_NOCHECK) == 0;
}

ORIEL_INLINE int lock_mode(int assertion)
{
    return assertion != 0 ? ORIEL_MODE_NOCHECK : 0;
}

ORIEL_INLINE bool may_lock(const oriel_win_t *win)
{
    return oriel_epoch_allows_start(win) || win->epoch == ORIEL_EPOCH_LOCK;
}

ORIEL_INLINE void count_lock(oriel_win_t *win)
{
    if (win->locks++ == 0)
        win->before_locks = win->epoch;
    ORIEL_STORE(win->epoch, ORIEL_EPOCH_LOCK);
}

ORIEL_INLINE void count_unlock(oriel_win_t *win)
{
    if (--win->locks == 0)
        ORIEL_STORE(win->epoch, ORIEL_EPOCH_NONE);
}

/* Returns whether `rank`, which is a member, was locked. */
ORIEL_INLINE bool forget_lock(oriel_win_t *win, int rank)
{
    if (ORIEL_UNLIKELY(win->epoch != ORIEL_EPOCH_LOCK) ||
        !oriel_rankset_try_change(&win->targets, (unsigned)rank, false))
        return false;
    count_unlock(win);
    return true;
}

/* A lock on MPI_PROC_NULL is counted only so that MPI_Win_flush_all and its kin may follow. */
static ORIEL_COLD int lock_unusually(int type, int rank, int assertion, MPI_Win handle)
{
    static const char call[] = "MPI_Win_lock";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_lock(type, rank, assertion, handle);
    int mode, class = oriel_epoch_read_mode(assertion, MPI_MODE_NOCHECK, &mode);
    if (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE)
        class =
            oriel_refuse(MPI_ERR_LOCKTYPE,
                         "lock type %d is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", type);
    if (class == MPI_SUCCESS && rank != MPI_PROC_NULL)
        class = oriel_refuse_rank(win, rank);
    if (class != MPI_SUCCESS)
        return oriel_raise(call, win, class);
    oriel_epoch_enter(win);
    if (may_lock(win)) {
        win->null_locks++;
        count_lock(win);
    }
    oriel_epoch_leave(win);
    return MPI_SUCCESS;
}

ORIEL_EXPORT int oriel_MPI_Win_lock(int type, int rank, int assertion, MPI_Win handle);

static ORIEL_COLD int lock_inside_epoch(int type, int rank, int assertion, oriel_win_t *win)
{
    static const char call[] = "MPI_Win_lock";
    oriel_epoch_t epoch = ORIEL_LOAD(win->epoch);
    int class = epoch == ORIEL_EPOCH_FENCE
                    ? oriel_epoch_make_way(call, win, "the last access epoch must be closed first")
                    : oriel_epoch_error_target(win, rank, "is in an access epoch already");
    return class == MPI_SUCCESS ? oriel_MPI_Win_lock(type, rank, assertion, win->handle)
                                : oriel_raise(call, win, class);
}

static ORIEL_COLD int undo_lock(oriel_win_t *win, int rank, oriel_status_t status)
{
    oriel_epoch_enter(win);
    oriel_rankset_remove(&win->targets, (unsigned)rank);
    if (--win->locks == 0)
        ORIEL_STORE(win->epoch, win->before_locks);
    oriel_epoch_leave(win);
    return oriel_raise_status("MPI_Win_lock", win, status);
}

ORIEL_INLINE int lock_in_device(int type, int rank, int assertion, oriel_win_t *win)
{
    oriel_lock_kind_t kind = type == MPI_LOCK_EXCLUSIVE ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED;
    oriel_status_t status =
        oriel_device.MPID_Win_lock(win->device, kind, rank, lock_mode(assertion));
    return ORIEL_LIKELY(status == ORIEL_OK) ? MPI_SUCCESS : undo_lock(win, rank, status);
}

static ORIEL_OUTLINE int lock_under_guard(int type, int rank, int assertion, oriel_win_t *win)
{
    oriel_epoch_enter(win);
    bool is_allowed = may_lock(win) && !oriel_rankset_has(&win->targets, (unsigned)rank);
    bool is_noted = is_allowed && oriel_rankset_add(&win->targets, (unsigned)rank);
    if (ORIEL_LIKELY(is_noted))
        count_lock(win);
    oriel_epoch_leave(win);
    if (ORIEL_UNLIKELY(!is_noted))
        return is_allowed ? oriel_raise("MPI_Win_lock", win, oriel_refuse_memory())
                          : lock_inside_epoch(type, rank, assertion, win);
    return lock_in_device(type, rank, assertion, win);
}

ORIEL_EXPORT int oriel_MPI_Win_lock(int type, int rank, int assertion, MPI_Win handle)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL || !oriel_win_has_rank(win, rank) || !is_lock_assertion(assertion) ||
        (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE))
        return lock_unusually(type, rank, assertion, handle);
    if (ORIEL_UNLIKELY(ORIEL_LOAD(oriel_runtime.is_threaded)) || ORIEL_UNLIKELY(!may_lock(win)) ||
        !oriel_rankset_try_change(&win->targets, (unsigned)rank, true))
        return lock_under_guard(type, rank, assertion, win);
    count_lock(win);
    return lock_in_device(type, rank, assertion, win);
}

static ORIEL_COLD int unlock_unusually(int rank, MPI_Win handle)
{
    static const char call[] = "MPI_Win_unlock";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_unlock(rank, handle);
    if (rank != MPI_PROC_NULL)
        return oriel_raise(call, win,
                           oriel_epoch_error_target(win, rank, "was not locked by MPI_Win_lock"));
    oriel_epoch_enter(win);
    if (win->null_locks > 0) {
        win->null_locks--;
        count_unlock(win);
    }
    oriel_epoch_leave(win);
    return MPI_SUCCESS;
}

static ORIEL_OUTLINE bool forget_lock_under_guard(oriel_win_t *win, int rank)
{
    oriel_epoch_enter(win);
    bool was_locked = forget_lock(win, rank);
    oriel_epoch_leave(win);
    return was_locked;
}

ORIEL_EXPORT int oriel_MPI_Win_unlock(int rank, MPI_Win handle)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL || !oriel_win_has_rank(win, rank))
        return unlock_unusually(rank, handle);
    if (ORIEL_UNLIKELY(ORIEL_LOAD(oriel_runtime.is_threaded)) ? !forget_lock_under_guard(win, rank)
                                                              : !forget_lock(win, rank))
        return unlock_unusually(rank, win->handle);
    oriel_status_t status = oriel_device.MPID_Win_unlock(win->device, rank);
    /* A program may poll with plain loads, between a lock and an unlock of itself. */
    if (ORIEL_UNLIKELY(rank == win->rank) && status == ORIEL_OK)
        oriel_device.MPID_Progress_once();
    return oriel_finish_polling("MPI_Win_unlock", win, status, ORIEL_PATIENCE_WORKING);
}

ORIEL_EXPORT int oriel_MPI_Win_lock_all(int assertion, MPI_Win handle);

static ORIEL_COLD int lock_all_inside_epoch(const char *call, int assertion, oriel_win_t *win)
{
    int class = oriel_epoch_make_way(call, win, "the last access epoch must be closed first");
    return class == MPI_SUCCESS ? oriel_MPI_Win_lock_all(assertion, win->handle)
                                : oriel_raise(call, win, class);
}

ORIEL_EXPORT int oriel_MPI_Win_lock_all(int assertion, MPI_Win handle)
{
    static const char call[] = "MPI_Win_lock_all";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_lock_all(assertion, handle);
    int mode;
    if (!is_lock_assertion(assertion))
        return oriel_raise(call, win, oriel_epoch_read_mode(assertion, MPI_MODE_NOCHECK, &mode));
    oriel_epoch_enter(win);
    bool is_allowed = oriel_epoch_allows_start(win);
    if (is_allowed) {
        win->before_locks = win->epoch;
        win->lock_all_mode = lock_mode(assertion);
        oriel_epoch_set(win, ORIEL_EPOCH_LOCK_ALL);
    }
    oriel_epoch_leave(win);
    if (!is_allowed)
        return lock_all_inside_epoch(call, assertion, win);
    oriel_status_t status = oriel_device.MPID_Win_lock_all(win->device, lock_mode(assertion));
    if (status != ORIEL_OK)
        oriel_epoch_set(win, win->before_locks);
    return oriel_finish(call, win, status);
}

ORIEL_EXPORT int oriel_MPI_Win_unlock_all(MPI_Win handle)
{
    static const char call[] = "MPI_Win_unlock_all";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_unlock_all(handle);
    oriel_epoch_enter(win);
    bool was_open = win->epoch == ORIEL_EPOCH_LOCK_ALL;
    if (was_open)
        oriel_epoch_set(win, ORIEL_EPOCH_NONE);
    oriel_epoch_leave(win);
    if (!was_open)
        return oriel_raise(call, win, oriel_epoch_error(win, "MPI_Win_lock_all must come first"));
    return oriel_finish_polling(call, win, oriel_device.MPID_Win_unlock_all(win->device),
                                ORIEL_PATIENCE_WORKING);
}
