/* An ordered group of processes, shared by every window over it, and the wire-up that makes one. */
#ifndef ORIEL_UCX_WIREUP_GROUP_H
#define ORIEL_UCX_WIREUP_GROUP_H

#include "base/poller.h"
#include "fabric/message.h"

typedef struct oriel_group {
    uint64_t hash;
    int size, references;
    int neighbour_count, *neighbours; /* the ranks on this node, ascending */
    oriel_process_t *members[];
} oriel_group_t;

/* A rank's part in making a group. It rides in the allgather that makes a window. */
typedef struct oriel_membership {
    uint64_t uid;
    uint64_t recent[2]; /* groups whose every address it has, which saves asking again */
} oriel_membership_t;

oriel_membership_t oriel_group_membership(void);

/* Collective; succeeds or fails on all ranks. Their memberships lie `stride` bytes apart. */
oriel_status_t oriel_group_join(oriel_wait_t *wait, const oriel_comm_t *comm,
                                const oriel_membership_t *memberships, size_t stride,
                                oriel_receive_fn *receive, oriel_group_t **joined);
/* Under the engine's lock. */
void oriel_group_leave(oriel_group_t *group);

/* The position of `rank` among the neighbours, or -1. */
int oriel_group_neighbour(const oriel_group_t *group, int rank);

#endif
