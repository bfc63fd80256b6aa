/* A post, and an arrival at a barrier: stores to a control block, or else messages. */
#ifndef ORIEL_UCX_ROUTE_NOTICE_H
#define ORIEL_UCX_ROUTE_NOTICE_H

#include "base/poller.h"
#include "state/window.h"

/* Tells these ranks of MPI_Win_post, and returns once the notices are out. */
void oriel_notice_post(oriel_wait_t *wait, oriel_dev_win_t *win, const int *ranks, int count);

/* Whether the post that matches this rank's last MPI_Win_start has come. */
bool oriel_notice_has_posted(const oriel_peer_t *peer);

/* A barrier over the window, in log p steps. It returns once its own notices are out. */
void oriel_barrier(oriel_wait_t *wait, oriel_dev_win_t *win);

/* Counts of notices wrap, and neither side gets far ahead of the other. */
ORIEL_INLINE bool oriel_count_has_reached(const _Atomic(uint32_t) *count, uint32_t due)
{
    return (int32_t)(oriel_acquire(count) - due) >= 0;
}

#endif
