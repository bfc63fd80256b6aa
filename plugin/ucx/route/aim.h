/* The origin's range check, which also finds out how an operation's bytes can be reached. */
#ifndef ORIEL_UCX_ROUTE_AIM_H
#define ORIEL_UCX_ROUTE_AIM_H

#include "state/peer.h"

typedef enum oriel_reach {
    ORIEL_REACH_REFUSED,
    ORIEL_REACH_MAPPED,
    ORIEL_REACH_PRIVATE,  /* a neighbour's, at a known address */
    ORIEL_REACH_REMOTE,   /* in range, and only its owner or a network card can get at it */
    ORIEL_REACH_MIXED,    /* a neighbour's, some of which may be mapped */
    ORIEL_REACH_UNCHECKED /* only its owner knows whether it is attached */
} oriel_reach_t;

/* Where an operation goes: its displacement in bytes, and the bounds of its data. `base` is the
 * address of offset 0: ours if mapped, else the owner's. */
typedef struct oriel_aim {
    int64_t offset, low, high, base;
} oriel_aim_t;

oriel_reach_t oriel_aim_take(oriel_peer_t *peer, const oriel_access_t *access, oriel_aim_t *aim);

/* Describes why the operation is out of range, and gives ORIEL_ERR_RMA_RANGE. */
oriel_status_t oriel_aim_refuse(const oriel_peer_t *peer, const oriel_access_t *access,
                                const oriel_aim_t *aim);

#endif
