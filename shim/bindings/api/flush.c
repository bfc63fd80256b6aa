/* The flushes, and MPI_Win_sync. */
#include "forward.h"
#include "object/epoch.h"
#include "polling.h"

/* For a call that the device does not hear of, since no lock covers it. */
static int act_as_barrier(const char *call, oriel_win_t *win, oriel_patience_t patience)
{
    oriel_device.MPID_Progress();
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return oriel_finish_polling(call, win, ORIEL_OK, patience);
}

/* Gives ORIEL_DECLINED unless it is tolerated. */
static oriel_status_t flush_without_lock(const char *call, oriel_win_t *win)
{
    oriel_epoch_t epoch = ORIEL_LOAD(win->epoch);
    if (epoch == ORIEL_EPOCH_FENCE || epoch == ORIEL_EPOCH_START)
        return oriel_epoch_drain(call, win, ORIEL_MISUSE_FLUSH_WITHOUT_LOCK);
    oriel_misuse_t misuse = epoch == ORIEL_EPOCH_LOCK ? ORIEL_MISUSE_FLUSH_OF_UNLOCKED_RANK
                                                      : ORIEL_MISUSE_FLUSH_WITHOUT_LOCK;
    return oriel_misuse_tolerate(call, win, misuse) ? ORIEL_OK : ORIEL_DECLINED;
}

static ORIEL_COLD int flush_one_unusually(int rank, oriel_win_t *win, const char *call)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    oriel_status_t status =
        oriel_win_has_rank(win, rank) ? flush_without_lock(call, win) : ORIEL_DECLINED;
    if (status == ORIEL_DECLINED)
        return oriel_raise(call, win, oriel_epoch_error_target(win, rank, "is not locked"));
    return status == ORIEL_OK ? act_as_barrier(call, win, ORIEL_PATIENCE_WORKING)
                              : oriel_raise_status(call, win, status);
}

/* A full fence. GCC's own locks the word that holds the return address, which delays the return. */
ORIEL_INLINE void fence(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lock addl $0, -64(%%rsp)" ::: "memory", "cc");
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* Ends a flush for which the device's views show nothing to do. The local one keeps a get's loads
 * ahead of later stores. */
ORIEL_INLINE int finish_idle(oriel_win_t *win, bool is_local)
{
    if (is_local)
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
    else
        fence();
    return oriel_finish_polling(NULL, win, ORIEL_OK, ORIEL_PATIENCE_WORKING);
}

static ORIEL_OUTLINE int flush_in_device(int rank, MPI_Win handle, bool is_local)
{
    const char *call = is_local ? "MPI_Win_flush_local" : "MPI_Win_flush";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return is_local ? oriel_forward_MPI_Win_flush_local(rank, handle)
                        : oriel_forward_MPI_Win_flush(rank, handle);
    if (!oriel_win_is_passive(win) || !oriel_win_reaches(win, rank))
        return flush_one_unusually(rank, win, call);
    oriel_status_t status = is_local ? oriel_device.MPID_Win_flush_local(win->device, rank)
                                     : oriel_device.MPID_Win_flush(win->device, rank);
    return oriel_finish_polling(call, win, status, ORIEL_PATIENCE_WORKING);
}

ORIEL_INLINE int flush_one(int rank, MPI_Win handle, bool is_local)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    oriel_view_t *view;
    if (ORIEL_LIKELY(win != NULL) && ORIEL_LIKELY(oriel_win_is_passive(win)) &&
        oriel_win_reaches(win, rank) &&
        ORIEL_LIKELY(is_local ? !ORIEL_LOAD(win->views->has_local_work)
                              : oriel_view_find(win->views, rank, &view) &&
                                    !ORIEL_LOAD(view->is_pending)))
        return finish_idle(win, is_local);
    return flush_in_device(rank, handle, is_local);
}

ORIEL_EXPORT int oriel_MPI_Win_flush(int rank, MPI_Win handle)
{
    return flush_one(rank, handle, false);
}

ORIEL_EXPORT int oriel_MPI_Win_flush_local(int rank, MPI_Win handle)
{
    return flush_one(rank, handle, true);
}

static ORIEL_COLD int flush_window_unusually(MPI_Win handle, const char *call,
                                             oriel_status_t (*const *entry)(oriel_dev_win_t *))
{
    bool is_sync = entry == &oriel_device.MPID_Win_sync;
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return entry == &oriel_device.MPID_Win_flush_all ? oriel_forward_MPI_Win_flush_all(handle)
               : is_sync                                 ? oriel_forward_MPI_Win_sync(handle)
                         : oriel_forward_MPI_Win_flush_local_all(handle);
    if (is_sync && oriel_misuse_tolerate(call, win, ORIEL_MISUSE_SYNC_WITHOUT_LOCK))
        return act_as_barrier(call, win, ORIEL_PATIENCE_WAITING);
    oriel_status_t status = is_sync ? ORIEL_DECLINED : flush_without_lock(call, win);
    if (status == ORIEL_DECLINED)
        return oriel_raise(call, win,
                           oriel_epoch_error(win, "a passive-target epoch must be open"));
    return status == ORIEL_OK ? act_as_barrier(call, win, ORIEL_PATIENCE_WORKING)
                              : oriel_raise_status(call, win, status);
}

static ORIEL_OUTLINE int flush_window(const char *call, MPI_Win handle,
                                      oriel_status_t (*const *entry)(oriel_dev_win_t *),
                                      oriel_patience_t patience)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL || !oriel_win_is_passive(win))
        return flush_window_unusually(handle, call, entry);
    return oriel_finish_polling(call, win, (*entry)(win->device), patience);
}

ORIEL_EXPORT int oriel_MPI_Win_flush_all(MPI_Win handle)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (ORIEL_LIKELY(win != NULL && oriel_win_is_passive(win) &&
                     !ORIEL_LOAD(win->views->has_pending)))
        return finish_idle(win, false);
    return flush_window("MPI_Win_flush_all", handle, &oriel_device.MPID_Win_flush_all,
                        ORIEL_PATIENCE_WORKING);
}

ORIEL_EXPORT int oriel_MPI_Win_flush_local_all(MPI_Win handle)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (ORIEL_LIKELY(win != NULL && oriel_win_is_passive(win) &&
                     !ORIEL_LOAD(win->views->has_local_work)))
        return finish_idle(win, true);
    return flush_window("MPI_Win_flush_local_all", handle, &oriel_device.MPID_Win_flush_local_all,
                        ORIEL_PATIENCE_WORKING);
}

ORIEL_EXPORT int oriel_MPI_Win_sync(MPI_Win handle)
{
    return flush_window("MPI_Win_sync", handle, &oriel_device.MPID_Win_sync,
                        ORIEL_PATIENCE_WAITING);
}
