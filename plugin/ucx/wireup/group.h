/* An ordered group of processes, shared by every window over it. A full group lists all its
 * members. A sparse one holds only those that it has needed, and finds others in its node's roster
 * or through the directory. */
#ifndef ORIEL_UCX_WIREUP_GROUP_H
#define ORIEL_UCX_WIREUP_GROUP_H

#include "base/poller.h"
#include "base/table.h"
#include "fabric/message.h"
#include "wireup/roster.h"

typedef struct oriel_group {
    uint64_t id;
    int size, references;
    bool is_sparse;

    /* Of a sparse group. Whoever is in `known` knows this rank too, or can tell from the roster. */
    int rank;
    oriel_roster_t roster;
    oriel_table_t known; /* processes, by rank */
    uint64_t fingers;    /* a bit for each card that wire-up has brought */
    bool has_network;

    /* Of a full one. */
    int neighbour_count, *neighbours; /* the ranks on this node, ascending */
    oriel_process_t *members[];
} oriel_group_t;

/* Under the engine's lock: every group, by id. */
extern ORIEL_HIDDEN oriel_table_t oriel_groups;

/* Under the engine's lock. */
void oriel_group_leave(oriel_group_t *group);

oriel_process_t *oriel_group_sparse_member(oriel_group_t *group, int rank);

/* Under the engine's lock: the process, or NULL if it would take a lookup. */
ORIEL_INLINE oriel_process_t *oriel_group_member(oriel_group_t *group, int rank)
{
    return group->is_sparse ? oriel_group_sparse_member(group, rank) : group->members[rank];
}

/* Needs no lock. */
ORIEL_INLINE bool oriel_group_is_neighbour(const oriel_group_t *group, int rank)
{
    return group->is_sparse ? rank == group->rank || oriel_roster_find(&group->roster, rank) != NULL
                            : group->members[rank]->is_neighbour;
}

/* The position of `rank` among a full group's neighbours, or -1. */
int oriel_group_neighbour(const oriel_group_t *group, int rank);

/* The rank that lies `distance` further round the ring, which is less than a whole turn. */
ORIEL_INLINE int oriel_rank_at(int rank, int64_t distance, int size)
{
    int64_t other = rank + distance;
    return (int)(other < 0 ? other + size : other >= size ? other - size : other);
}

#endif
