/* Traffic by target process. The contract numbers ranks within a window and names the job only at
 * its end, so until then a process goes by a random identity. Not thread-safe, but for a team's
 * counters. */
#ifndef ORIEL_PROFILE_TARGETS_H
#define ORIEL_PROFILE_TARGETS_H

#include "tally.h"

typedef struct oriel_target {
    uint64_t identity; /* in a report, the rank in the job */
    oriel_flow_t flow;
} oriel_target_t;

/* The members of a window, in rank order. Windows with the same members share one team. */
typedef struct oriel_team {
    struct oriel_team *next;
    size_t users, size;
    uint64_t *members;
    oriel_flow_t (*flows)[ORIEL_LANE_COUNT];
} oriel_team_t;

/* All zeros is an empty table. */
typedef struct oriel_targets {
    oriel_team_t *teams;
    oriel_target_t *items; /* sorted by identity */
    size_t count;
    bool partial; /* some traffic is missing, for want of memory */
} oriel_targets_t;

/* A team whose members the caller fills in, or NULL. */
oriel_team_t *oriel_team_create(size_t size);
void oriel_team_destroy(oriel_team_t *team);

/* Takes over `team`, and returns it or an older one with the same members. */
oriel_team_t *oriel_targets_join(oriel_targets_t *targets, oriel_team_t *team);
void oriel_targets_leave(oriel_targets_t *targets, oriel_team_t *team);

/* Moves the counts of all live teams into `items`. */
void oriel_targets_settle(oriel_targets_t *targets);

/* Comparisons of oriel_target_t, for qsort. */
int oriel_target_by_identity(const void *a, const void *b);
int oriel_target_busiest_first(const void *a, const void *b);

#endif
