/* Gives a new window its group: a cached one if every rank still has it, or else a new one.
 *
 * Wiring up a new group has three steps. If some pair will need UCX, the ranks agree on a network
 * and start it. They fill the address table, from PMIx or with the host's collectives, and each
 * node tries one connection. Last, they find out whether neighbours can map each other. */
#ifndef ORIEL_UCX_WIREUP_WIREUP_H
#define ORIEL_UCX_WIREUP_WIREUP_H

#include "wireup/collective.h"
#include "wireup/group.h"

/* What the ranks need to know of each other to choose a group. The caller takes the maximum of each
 * word, in the reduction that makes the window. */
typedef struct oriel_group_query {
    int64_t needs_network, spans_jobs;
    oriel_minmax_t node;
    oriel_minmax_t cached[ORIEL_GROUP_CACHE_SLOTS]; /* the ids of the candidates, or 0 */
} oriel_group_query_t;

/* The cached groups in which this process has the communicator's rank and size. One that is a
 * candidate on all ranks consists of the communicator's processes, in the same order. */
typedef struct oriel_group_candidates {
    oriel_group_t *groups[ORIEL_GROUP_CACHE_SLOTS];
} oriel_group_candidates_t;

/* Fails if ORIEL_BOOTSTRAP asks for what this job does not have. */
oriel_status_t oriel_wireup_check(void);

/* The first takes a reference to each candidate, and the second drops them. */
oriel_group_query_t oriel_wireup_begin(const oriel_win_params_t *params,
                                       oriel_group_candidates_t *candidates);
void oriel_wireup_end(oriel_group_candidates_t *candidates);

/* Collective, between those two, with the reduced query. Succeeds or fails on all ranks, and gives
 * a reference to the group. A new group gets `id`. It declines if the group needs UCX,
 * and that cannot serve it. */
oriel_status_t oriel_wireup_join(oriel_wait_t *wait, const oriel_win_params_t *params,
                                 const oriel_group_query_t *query,
                                 const oriel_group_candidates_t *candidates, uint64_t id,
                                 oriel_group_t **joined);

#endif
