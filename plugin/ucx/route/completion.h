/* Completes an origin's operations on some of its targets, in one round trip for all. */
#ifndef ORIEL_UCX_ROUTE_COMPLETION_H
#define ORIEL_UCX_ROUTE_COMPLETION_H

#include "base/poller.h"
#include "state/peer.h"

/* Those from ORIEL_GOAL_CLOSE on end an epoch. */
typedef enum oriel_goal {
    ORIEL_GOAL_LOCAL,
    ORIEL_GOAL_REMOTE,
    ORIEL_GOAL_CLOSE,   /* remote completion */
    ORIEL_GOAL_UNLOCK,  /* the same, and the release of a lock that the target holds for us */
    ORIEL_GOAL_COMPLETE /* the notice of MPI_Win_complete, behind every operation */
} oriel_goal_t;

/* How far a peer's stream and transfers have to get. */
typedef struct oriel_debt {
    oriel_peer_t *peer;
    uint64_t answered, finished;
} oriel_debt_t;

/* A list of peers to wait for together. Start it with oriel_awaited_init; completing ends it. */
typedef struct oriel_awaited {
    oriel_debt_t *debts, room[8];
    size_t count, capacity;
} oriel_awaited_t;

void oriel_awaited_init(oriel_awaited_t *awaited);
void oriel_awaited_add(oriel_awaited_t *awaited, oriel_peer_t *peer);

/* Each reaches the goal, and reports an operation that a target has refused: any, if the goal ends
 * an epoch or this thread has none of its own to complete, and otherwise only its own. */
oriel_status_t oriel_complete_awaited(oriel_wait_t *wait, oriel_awaited_t *awaited,
                                      oriel_goal_t goal);
oriel_status_t oriel_complete_peer(oriel_wait_t *wait, oriel_peer_t *peer, oriel_goal_t goal);
oriel_status_t oriel_complete_window(oriel_wait_t *wait, oriel_dev_win_t *win, oriel_goal_t goal);

/* Under the engine's lock: reaches the goal, and leaves any refusal for a later call to report. */
void oriel_complete_quietly(oriel_wait_t *wait, oriel_peer_t *peer, oriel_goal_t goal);

/* Under the engine's lock: starts all that the peer holds back, and waits for nothing. */
void oriel_complete_soon(oriel_peer_t *peer);

#endif
