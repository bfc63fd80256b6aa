#include "route/raise.h"

#include "route/completion.h"
#include "route/stream.h"

int oriel_raise_limit(oriel_wait_t *wait, oriel_peer_t *peer)
{
    if (peer->control != NULL)
        return peer->control->board.count;
    uint64_t edition = peer->win->exposure.board.edition, known = oriel_peek(&peer->board_size);
    if (known >> 32 == edition)
        return (int)(uint32_t)known;
    uint32_t count = 0;
    oriel_engine_lock();
    oriel_stream_ask_board(wait, peer, &count);
    oriel_complete_quietly(wait, peer, ORIEL_GOAL_LOCAL);
    oriel_engine_unlock();
    oriel_poke(&peer->board_size, edition << 32 | count);
    return (int)count;
}

void oriel_raise_now(oriel_wait_t *wait, oriel_peer_t *peer, int index)
{
    oriel_cell_t *cell = oriel_raise_target(peer, index);
    if (cell != NULL) {
        oriel_cell_raise(cell);
        return;
    }
    oriel_engine_lock();
    oriel_stream_raise(wait, peer, index);
    oriel_engine_unlock();
}
