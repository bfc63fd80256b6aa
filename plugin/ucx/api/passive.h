/* Passive-target epochs, and the admission of a target to an epoch at its first use. */
#ifndef ORIEL_UCX_API_PASSIVE_H
#define ORIEL_UCX_API_PASSIVE_H

#include "state/peer.h"

/* Makes every peer pass through `entry` again before it is next accessed. */
static inline void oriel_win_begin_epoch(oriel_dev_win_t *win, oriel_entry_t entry)
{
    win->entry = entry;
    win->pass += (uint64_t)win->size;
}

/* Waits for the peer's post, or takes its lock, if the epoch needs that and it has not happened. A
 * lock that only messages reach is not taken here, but asked for with the next batch. */
void oriel_peer_admit(oriel_wait_t *wait, oriel_peer_t *peer);
/* Waits until such a lock is really held. */
void oriel_peer_confirm_lock(oriel_wait_t *wait, oriel_peer_t *peer);

oriel_status_t oriel_win_lock(oriel_dev_win_t *win, oriel_lock_kind_t kind, int rank, int mode);
oriel_status_t oriel_win_unlock(oriel_dev_win_t *win, int rank);
oriel_status_t oriel_win_lock_all(oriel_dev_win_t *win, int mode);
oriel_status_t oriel_win_unlock_all(oriel_dev_win_t *win);

#endif
