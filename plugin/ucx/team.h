/* An ordered group of processes, shared by every window over it, and the wire-up that makes one. */
#ifndef ORIEL_UCX_TEAM_H
#define ORIEL_UCX_TEAM_H

#include "process.h"
#include "progress.h"

typedef struct oriel_team {
    uint64_t hash;
    int size, references;
    int neighbour_count, *neighbours; /* the ranks on this node, ascending */
    oriel_process_t *members[];
} oriel_team_t;

/* A rank's part in making a team. It rides in the allgather that makes a window. */
typedef struct oriel_badge {
    uint64_t uid;
    uint64_t recent[2]; /* teams whose every address it has, which saves asking again */
} oriel_badge_t;

oriel_badge_t oriel_team_badge(void);

/* Collective, and cannot fail. The badges of all ranks lie `stride` bytes apart. */
oriel_team_t *oriel_team_join(oriel_wait_t *wait, const oriel_comm_t *comm,
                              const oriel_badge_t *badges, size_t stride);
/* Under the progress lock. */
void oriel_team_leave(oriel_team_t *team);

/* The position of `rank` among the neighbours, or -1. */
int oriel_team_neighbour(const oriel_team_t *team, int rank);

#endif
