/* The rules for opening and closing epochs, shared by active and passive synchronisation. */
#ifndef ORIEL_BINDINGS_EPOCH_H
#define ORIEL_BINDINGS_EPOCH_H

#include "host/runtime.h"
#include "misuse.h"
#include "window.h"

/* Brackets a change of epoch. Never held across a call to the device, the host or a handler. */
ORIEL_INLINE void oriel_epoch_enter(oriel_win_t *win)
{
    if (ORIEL_UNLIKELY(ORIEL_LOAD(oriel_runtime.is_threaded)))
        pthread_mutex_lock(&win->guard);
}

ORIEL_INLINE void oriel_epoch_leave(oriel_win_t *win)
{
    if (ORIEL_UNLIKELY(ORIEL_LOAD(oriel_runtime.is_threaded)))
        pthread_mutex_unlock(&win->guard);
}

ORIEL_INLINE void oriel_epoch_set(oriel_win_t *win, oriel_epoch_t epoch)
{
    bool reaches_all = epoch == ORIEL_EPOCH_FENCE || epoch == ORIEL_EPOCH_LOCK_ALL;
    ORIEL_STORE(win->epoch, epoch);
    ORIEL_STORE(win->open_ranks, reaches_all ? win->nranks : 0);
}

/* Opens the fence epoch if the operation that the device has just accepted is its first. It takes
 * no lock, because every thread that gets here writes the same. */
ORIEL_INLINE void oriel_epoch_note_operation(oriel_win_t *win)
{
    if (ORIEL_LOAD(win->epoch) == ORIEL_EPOCH_AFTER_FENCE)
        oriel_epoch_set(win, ORIEL_EPOCH_FENCE);
}

/* Whether no access epoch is open. */
ORIEL_INLINE bool oriel_epoch_allows_start(const oriel_win_t *win)
{
    return ORIEL_LOAD(win->epoch) <= ORIEL_EPOCH_AFTER_FENCE;
}

/* Describes a breach of `rule` along with the epochs that are open, and gives MPI_ERR_RMA_SYNC. */
ORIEL_COLD int oriel_epoch_error(const oriel_win_t *win, const char *rule);
/* The same for a rank that the epoch does not cover, or MPI_ERR_RANK if there is no such rank. */
ORIEL_COLD int oriel_epoch_error_target(const oriel_win_t *win, int rank, const char *rule);

/* Completes this rank's operations, for a call that commits `misuse`. Gives
 * ORIEL_DECLINED if that is not tolerated, or if the device can't. */
ORIEL_COLD oriel_status_t oriel_epoch_drain(const char *call, oriel_win_t *win,
                                            oriel_misuse_t misuse);

/* For a call that needs there to be no access epoch, and has found one. Returns MPI_SUCCESS if that
 * was an unclosed fence epoch and is gone, and otherwise describes a breach of `rule`. */
ORIEL_COLD int oriel_epoch_make_way(const char *call, oriel_win_t *win, const char *rule);

/* Gives MPI_SUCCESS if the epochs that are open let the window be freed. */
int oriel_epoch_check_free(const char *call, oriel_win_t *win);

/* Closes a passive-target epoch, and gives the first failure. No other thread may use `win`. */
oriel_status_t oriel_epoch_release_locks(oriel_win_t *win);

/* Sets `mode` to the ORIEL_MODE bits of `assertion`, unless it has bits outside `allowed`, which
 * is MPI_ERR_ASSERT. */
int oriel_epoch_read_mode(int assertion, int allowed, int *mode);

#endif
