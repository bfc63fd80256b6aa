/* Makes a sparse group, or finds it among the last few. A rank receives a few reductions of fixed
 * size, and the cards of its fingers if the group needs the network. */
#ifndef ORIEL_UCX_WIREUP_SPARSE_H
#define ORIEL_UCX_WIREUP_SPARSE_H

#include "wireup/collective.h"
#include "wireup/group.h"

enum { ORIEL_SPARSE_RECENT = 8 };

/* A rank's part in making a group. It rides in the maximum that makes a window. */
typedef struct oriel_bid {
    int64_t needs_full;
    oriel_span_t node, is_forced;
    /* Groups of this size in which it has this rank. One that all name is the communicator's. */
    oriel_span_t recent[ORIEL_SPARSE_RECENT];
} oriel_bid_t;

/* The groups that a bid names, which no other thread can then end. */
typedef struct oriel_stake {
    oriel_group_t *groups[ORIEL_SPARSE_RECENT];
} oriel_stake_t;

oriel_bid_t oriel_sparse_bid(const oriel_comm_t *comm, oriel_stake_t *stake);
void oriel_sparse_withdraw(oriel_stake_t *stake);

/* Collective, with the maximum of the bids. All ranks fail, or all get the group, or all get NULL
 * and must make a full one. A new group takes `id`. */
oriel_status_t oriel_sparse_join(oriel_wait_t *wait, const oriel_comm_t *comm,
                                 const oriel_bid_t *bids, uint64_t id, oriel_receive_fn *receive,
                                 oriel_group_t **joined);

/* What the ranks agree on once each has started UCX. */
typedef struct oriel_launch {
    int64_t failure, card_size;
} oriel_launch_t;

#endif
