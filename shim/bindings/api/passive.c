/* Passive-target synchronisation: locks, flushes and sync. */
#include "host/progress.h"
#include "object/epoch.h"
#include "object/raise.h"

static ORIEL_COLD int poll_and_finish(const char *call, oriel_win_t *win, oriel_status_t status,
                                      oriel_patience_t patience)
{
    if (status != ORIEL_OK)
        return oriel_raise_status(call, win, status);
    oriel_progress_prepare(win->members);
    oriel_progress_poll(patience);
    return MPI_SUCCESS;
}

/* A program may poll with nothing but these calls, so they drive the host now and then. */
ORIEL_INLINE int finish(const char *call, oriel_win_t *win, oriel_status_t status,
                        oriel_patience_t patience)
{
    if (ORIEL_UNLIKELY(status != ORIEL_OK) || oriel_progress_is_due())
        return poll_and_finish(call, win, status, patience);
    return MPI_SUCCESS;
}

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
    win->locks++;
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
    oriel_epoch_enter(win);
    bool was_locked =
        win->epoch == ORIEL_EPOCH_LOCK && oriel_rankset_has(&win->targets, (unsigned)rank);
    if (ORIEL_LIKELY(was_locked)) {
        oriel_rankset_remove(&win->targets, (unsigned)rank);
        count_unlock(win);
    }
    oriel_epoch_leave(win);
    return was_locked;
}

/* A lock on MPI_PROC_NULL is counted only so that MPI_Win_flush_all and its kin may follow. */
static ORIEL_COLD int lock_unusually(int type, int rank, int assertion, MPI_Win handle)
{
    static const char call[] = "MPI_Win_lock";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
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

ORIEL_EXPORT int oriel_MPI_Win_lock(int type, int rank, int assertion, MPI_Win handle)
{
    static const char call[] = "MPI_Win_lock";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL || !oriel_win_has_rank(win, rank) || !is_lock_assertion(assertion) ||
        (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE))
        return lock_unusually(type, rank, assertion, handle);

    oriel_epoch_enter(win);
    bool is_allowed = may_lock(win) && !oriel_rankset_has(&win->targets, (unsigned)rank);
    bool is_noted = is_allowed && oriel_rankset_add(&win->targets, (unsigned)rank);
    if (ORIEL_LIKELY(is_noted))
        count_lock(win);
    oriel_epoch_leave(win);
    if (ORIEL_UNLIKELY(!is_noted))
        return oriel_raise(
            call, win,
            is_allowed ? oriel_refuse_memory()
                       : oriel_epoch_refuse_target(win, rank, "is in an access epoch already"));

    oriel_lock_kind_t kind = type == MPI_LOCK_EXCLUSIVE ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED;
    oriel_status_t status =
        oriel_device.MPID_Win_lock(win->device, kind, rank, lock_mode(assertion));
    if (ORIEL_UNLIKELY(status != ORIEL_OK))
        forget_lock(win, rank);
    return oriel_finish(call, win, status);
}

static ORIEL_COLD int unlock_unusually(int rank, MPI_Win handle)
{
    static const char call[] = "MPI_Win_unlock";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    if (rank != MPI_PROC_NULL)
        return oriel_raise(call, win,
                           oriel_epoch_refuse_target(win, rank, "was not locked by MPI_Win_lock"));
    oriel_epoch_enter(win);
    if (win->null_locks > 0) {
        win->null_locks--;
        count_unlock(win);
    }
    oriel_epoch_leave(win);
    return MPI_SUCCESS;
}

ORIEL_EXPORT int oriel_MPI_Win_unlock(int rank, MPI_Win handle)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL || !oriel_win_has_rank(win, rank) || !forget_lock(win, rank))
        return unlock_unusually(rank, handle);
    return finish("MPI_Win_unlock", win, oriel_device.MPID_Win_unlock(win->device, rank),
                  ORIEL_PATIENCE_WORKING);
}

ORIEL_EXPORT int oriel_MPI_Win_lock_all(int assertion, MPI_Win handle)
{
    static const char call[] = "MPI_Win_lock_all";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    int mode;
    if (!is_lock_assertion(assertion))
        return oriel_raise(call, win, oriel_epoch_read_mode(assertion, MPI_MODE_NOCHECK, &mode));
    oriel_epoch_enter(win);
    bool is_allowed = oriel_epoch_allows_start(win);
    if (is_allowed)
        oriel_epoch_set(win, ORIEL_EPOCH_LOCK_ALL);
    oriel_epoch_leave(win);
    if (!is_allowed)
        return oriel_raise(call, win,
                           oriel_epoch_refuse(win, "the last access epoch must be closed first"));
    oriel_status_t status = oriel_device.MPID_Win_lock_all(win->device, lock_mode(assertion));
    if (status != ORIEL_OK)
        oriel_epoch_set(win, ORIEL_EPOCH_NONE);
    return oriel_finish(call, win, status);
}

ORIEL_EXPORT int oriel_MPI_Win_unlock_all(MPI_Win handle)
{
    static const char call[] = "MPI_Win_unlock_all";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    oriel_epoch_enter(win);
    bool was_open = win->epoch == ORIEL_EPOCH_LOCK_ALL;
    if (was_open)
        oriel_epoch_set(win, ORIEL_EPOCH_NONE);
    oriel_epoch_leave(win);
    if (!was_open)
        return oriel_raise(call, win, oriel_epoch_refuse(win, "MPI_Win_lock_all must come first"));
    return finish(call, win, oriel_device.MPID_Win_unlock_all(win->device), ORIEL_PATIENCE_WORKING);
}

static ORIEL_COLD int refuse_flush(int rank, MPI_Win handle, const char *call)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    return oriel_raise(call, win, oriel_epoch_refuse_target(win, rank, "is not locked"));
}

ORIEL_INLINE int flush_one(const char *call, int rank, MPI_Win handle,
                           oriel_status_t (*const *entry)(oriel_dev_win_t *, int))
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL || !oriel_win_is_passive(win) || !oriel_win_reaches(win, rank))
        return refuse_flush(rank, handle, call);
    return finish(call, win, (*entry)(win->device, rank), ORIEL_PATIENCE_WORKING);
}

ORIEL_EXPORT int oriel_MPI_Win_flush(int rank, MPI_Win handle)
{
    return flush_one("MPI_Win_flush", rank, handle, &oriel_device.MPID_Win_flush);
}

ORIEL_EXPORT int oriel_MPI_Win_flush_local(int rank, MPI_Win handle)
{
    return flush_one("MPI_Win_flush_local", rank, handle, &oriel_device.MPID_Win_flush_local);
}

static ORIEL_COLD int refuse_unlocked(MPI_Win handle, const char *call)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_raise_bad_win(call, handle);
    return oriel_raise(call, win, oriel_epoch_refuse(win, "a passive-target epoch must be open"));
}

ORIEL_INLINE int flush_window(const char *call, MPI_Win handle,
                              oriel_status_t (*const *entry)(oriel_dev_win_t *),
                              oriel_patience_t patience)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL || !oriel_win_is_passive(win))
        return refuse_unlocked(handle, call);
    return finish(call, win, (*entry)(win->device), patience);
}

ORIEL_EXPORT int oriel_MPI_Win_flush_all(MPI_Win handle)
{
    return flush_window("MPI_Win_flush_all", handle, &oriel_device.MPID_Win_flush_all,
                        ORIEL_PATIENCE_WORKING);
}

ORIEL_EXPORT int oriel_MPI_Win_flush_local_all(MPI_Win handle)
{
    return flush_window("MPI_Win_flush_local_all", handle, &oriel_device.MPID_Win_flush_local_all,
                        ORIEL_PATIENCE_WORKING);
}

ORIEL_EXPORT int oriel_MPI_Win_sync(MPI_Win handle)
{
    return flush_window("MPI_Win_sync", handle, &oriel_device.MPID_Win_sync,
                        ORIEL_PATIENCE_WAITING);
}
