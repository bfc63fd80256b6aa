/* A target is admitted to an epoch at its first use, so an epoch costs nothing for the others. */
#ifndef ORIEL_UCX_API_ADMISSION_H
#define ORIEL_UCX_API_ADMISSION_H

#include "base/poller.h"
#include "state/peer.h"

/* Makes every peer pass through `entry` again before it is next accessed. */
static inline void oriel_win_begin_epoch(oriel_dev_win_t *win, oriel_entry_t entry)
{
    win->entry = entry;
    win->views.pass += (uint64_t)win->size;
}

/* Waits for the peer's post, if the epoch needs that and it has not happened. */
void oriel_peer_admit(oriel_wait_t *wait, oriel_peer_t *peer);

#endif
