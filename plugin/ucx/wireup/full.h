/* Makes a full group, or finds it among the last few. It costs O(p). */
#ifndef ORIEL_UCX_WIREUP_FULL_H
#define ORIEL_UCX_WIREUP_FULL_H

#include "wireup/group.h"

/* A rank's part in making a group. It rides in the allgather that makes a window. */
typedef struct oriel_membership {
    uint64_t uid;
    uint64_t recent[2]; /* groups whose every address it has, which saves asking again */
} oriel_membership_t;

oriel_membership_t oriel_full_membership(void);

/* Collective; succeeds or fails on all ranks. Their memberships lie `stride` bytes apart. */
oriel_status_t oriel_full_join(oriel_wait_t *wait, const oriel_comm_t *comm,
                               const oriel_membership_t *memberships, size_t stride,
                               oriel_receive_fn *receive, oriel_group_t **joined);

#endif
