#include "sync/sync.h"

#include "sync/epoch.h"
#include "sync/lock_service.h"

#include <stdlib.h>

void oriel_sync_open(oriel_dev_win_t *win)
{
    oriel_win_sync_t *sync = oriel_state_make(&win->states, ORIEL_STATE_SYNC, sizeof *sync);
    sync->service = oriel_lock_service_open(win);
}

void oriel_sync_close(oriel_dev_win_t *win)
{
    oriel_win_sync_t *sync = oriel_win_sync_of(win);
    if (sync == NULL)
        return;
    oriel_lock_service_close(sync->service);
    free(sync->epoch.targets);
}

bool oriel_sync_receive_notice(oriel_dev_win_t *win, const oriel_received_t *batch)
{
    oriel_hold_t hold = batch->header.flags & ORIEL_BATCH_UNLOCK;
    if ((batch->header.flags & ORIEL_BATCH_COMPLETE) != 0)
        atomic_fetch_add(&win->control->completions, 1);
    return hold == ORIEL_HOLD_NONE ||
           oriel_lock_service_release(oriel_win_sync_of(win)->service, hold);
}
