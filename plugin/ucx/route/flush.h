/* Completion: of operations, by the flushes and requests, and of the work that ends an epoch. */
#ifndef ORIEL_UCX_ROUTE_FLUSH_H
#define ORIEL_UCX_ROUTE_FLUSH_H

#include "state/peer.h"

typedef enum oriel_goal {
    ORIEL_GOAL_LOCAL,
    ORIEL_GOAL_REMOTE,
    ORIEL_GOAL_UNLOCK,  /* remote completion, and the release of a lock that the target holds */
    ORIEL_GOAL_COMPLETE /* the notice of MPI_Win_complete, behind every operation */
} oriel_goal_t;

/* A list of peers to wait for together. Start it with oriel_awaited_init; flushing ends it. */
typedef struct oriel_awaited {
    struct oriel_debt {
        oriel_peer_t *peer;
        uint64_t mark;
    } * debts, room[8];
    size_t count, capacity;
} oriel_awaited_t;

void oriel_awaited_init(oriel_awaited_t *awaited);
void oriel_awaited_add(oriel_awaited_t *awaited, oriel_peer_t *peer);

/* Each reaches the goal for its peers in one round trip, and reports a refused operation. */
oriel_status_t oriel_flush_awaited(oriel_wait_t *wait, oriel_awaited_t *awaited, oriel_goal_t goal);
oriel_status_t oriel_flush_peer(oriel_wait_t *wait, oriel_peer_t *peer, oriel_goal_t goal);
oriel_status_t oriel_flush_pending(oriel_wait_t *wait, oriel_goal_t goal);

/* Like oriel_flush_peer, but leaves a refusal for the program's own flush to report. */
void oriel_flush_quietly(oriel_wait_t *wait, oriel_peer_t *peer, oriel_goal_t goal);

oriel_status_t oriel_win_flush(oriel_dev_win_t *win, int rank);
oriel_status_t oriel_win_flush_all(oriel_dev_win_t *win);
oriel_status_t oriel_win_flush_local(oriel_dev_win_t *win, int rank);
oriel_status_t oriel_win_flush_local_all(oriel_dev_win_t *win);
oriel_status_t oriel_win_sync(oriel_dev_win_t *win);
bool oriel_request_test(oriel_dev_request_t *request);
void oriel_request_wait(oriel_dev_request_t *request);

#endif
