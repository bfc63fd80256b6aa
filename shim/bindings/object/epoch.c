#include "epoch.h"

#include "raise.h"

int oriel_epoch_error(const oriel_win_t *win, const char *rule)
{
    static const char *const states[] = {
        [ORIEL_EPOCH_NONE] = "no access epoch is open",
        [ORIEL_EPOCH_AFTER_FENCE] = "the last synchronisation was a fence",
        [ORIEL_EPOCH_FENCE] = "operations are waiting for a closing fence",
        [ORIEL_EPOCH_START] = "an MPI_Win_start epoch is open",
        [ORIEL_EPOCH_LOCK] = "an MPI_Win_lock epoch is open",
        [ORIEL_EPOCH_LOCK_ALL] = "an MPI_Win_lock_all epoch is open"};
    return oriel_refuse(MPI_ERR_RMA_SYNC, "%s; %s%s", rule, states[ORIEL_LOAD(win->epoch)],
                        ORIEL_LOAD(win->is_exposed) ? ", and MPI_Win_post has exposed the window"
                                                    : "");
}

int oriel_epoch_error_target(const oriel_win_t *win, int rank, const char *rule)
{
    if (!oriel_win_has_rank(win, rank))
        return oriel_refuse_rank(win, rank);
    oriel_refuse(MPI_ERR_RMA_SYNC, "rank %d %s", rank, rule);
    return oriel_epoch_error(win, oriel_failure());
}

oriel_status_t oriel_epoch_drain(const char *call, oriel_win_t *win, oriel_misuse_t misuse)
{
    if (!oriel_misuse_is_tolerated(win, misuse))
        return ORIEL_DECLINED;
    oriel_status_t status = oriel_device.MPID_Win_drain(win->device);
    if (status != ORIEL_DECLINED)
        oriel_misuse_warn(call, misuse);
    return status;
}

static int end_fence_epoch(const char *call, oriel_win_t *win, oriel_misuse_t misuse,
                           const char *rule)
{
    oriel_status_t status = ORIEL_LOAD(win->epoch) == ORIEL_EPOCH_FENCE
                                ? oriel_epoch_drain(call, win, misuse)
                                : ORIEL_DECLINED;
    if (status == ORIEL_DECLINED)
        return oriel_epoch_error(win, rule);
    oriel_epoch_enter(win);
    if (status == ORIEL_OK && ORIEL_LOAD(win->epoch) == ORIEL_EPOCH_FENCE)
        oriel_epoch_set(win, ORIEL_EPOCH_AFTER_FENCE);
    oriel_epoch_leave(win);
    return oriel_status_class(status);
}

int oriel_epoch_make_way(const char *call, oriel_win_t *win, const char *rule)
{
    return end_fence_epoch(call, win, ORIEL_MISUSE_UNCLOSED_FENCE, rule);
}

/* A start or post epoch is not closed for the program, since its partners may never answer. */
int oriel_epoch_check_free(const char *call, oriel_win_t *win)
{
    static const char rule[] = "every epoch must be closed first";
    if (win->is_exposed || win->epoch == ORIEL_EPOCH_START) {
        oriel_status_t status = oriel_epoch_drain(call, win, ORIEL_MISUSE_FREE_IN_START_OR_POST);
        return status == ORIEL_DECLINED ? oriel_epoch_error(win, rule) : oriel_status_class(status);
    }
    if (oriel_epoch_allows_start(win) ||
        (oriel_win_is_passive(win) &&
         oriel_misuse_tolerate(call, win, ORIEL_MISUSE_FREE_IN_FENCE_OR_LOCK)))
        return MPI_SUCCESS;
    return end_fence_epoch(call, win, ORIEL_MISUSE_FREE_IN_FENCE_OR_LOCK, rule);
}

oriel_status_t oriel_epoch_release_locks(oriel_win_t *win)
{
    oriel_status_t status = ORIEL_OK;
    if (win->epoch == ORIEL_EPOCH_LOCK_ALL)
        status = oriel_device.MPID_Win_unlock_all(win->device);
    for (unsigned rank = 0; rank < win->nranks && win->locks > win->null_locks; rank++) {
        if (!oriel_rankset_has(&win->targets, rank))
            continue;
        oriel_status_t result = oriel_device.MPID_Win_unlock(win->device, (int)rank);
        status = status != ORIEL_OK ? status : result;
        win->locks--;
    }
    oriel_rankset_clear(&win->targets);
    win->locks = win->null_locks = 0;
    oriel_epoch_set(win, ORIEL_EPOCH_NONE);
    return status;
}

int oriel_epoch_read_mode(int assertion, int allowed, int *mode)
{
    *mode = (assertion & MPI_MODE_NOCHECK ? ORIEL_MODE_NOCHECK : 0) |
            (assertion & MPI_MODE_NOSTORE ? ORIEL_MODE_NOSTORE : 0) |
            (assertion & MPI_MODE_NOPUT ? ORIEL_MODE_NOPUT : 0) |
            (assertion & MPI_MODE_NOPRECEDE ? ORIEL_MODE_NOPRECEDE : 0) |
            (assertion & MPI_MODE_NOSUCCEED ? ORIEL_MODE_NOSUCCEED : 0);
    if ((assertion & ~allowed) == 0)
        return MPI_SUCCESS;
    return oriel_refuse(MPI_ERR_ASSERT, "assert %#x has bits outside %#x, which this call takes",
                        (unsigned)assertion, (unsigned)allowed);
}
