/* The origin's side of a target's notification counters: how many it has, and raising one. */
#ifndef ORIEL_UCX_ROUTE_RAISE_H
#define ORIEL_UCX_ROUTE_RAISE_H

#include "base/poller.h"
#include "state/peer.h"

/* A peer whose control block is out of reach is asked, once for each edition of its board. */
int oriel_raise_limit(oriel_wait_t *wait, oriel_peer_t *peer);

/* The counter, if it exists and an increment from here would overtake none that is in a message. */
ORIEL_INLINE oriel_cell_t *oriel_raise_target(const oriel_peer_t *peer, int index)
{
    if (peer->control == NULL || oriel_acquire_field(peer->view.is_pending))
        return NULL;
    const oriel_board_t *board = &peer->control->board;
    void *cells =
        oriel_board_has(board, index) ? oriel_process_reach(peer->process, board->cells) : NULL;
    return cells != NULL ? oriel_board_cell(board, oriel_address(cells), index) : NULL;
}

/* Raises a counter that exists, for an operation that is complete at the target. */
void oriel_raise_now(oriel_wait_t *wait, oriel_peer_t *peer, int index);

#endif
