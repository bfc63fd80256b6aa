#include "epoch.h"

#include "raise.h"

int oriel_epoch_refuse(const oriel_win_t *win, const char *rule)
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

int oriel_epoch_refuse_target(const oriel_win_t *win, int rank, const char *rule)
{
    if (!oriel_win_has_rank(win, rank))
        return oriel_refuse_rank(win, rank);
    oriel_refuse(MPI_ERR_RMA_SYNC, "rank %d %s", rank, rule);
    return oriel_epoch_refuse(win, oriel_failure());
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
