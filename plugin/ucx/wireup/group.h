/* An ordered group of processes, shared by every window over it. Its address table tells how to
 * reach each rank. A rank gets a process record, a mapping and endpoints only on first use.
 *
 * Those last until exit for a process of this job. A process of another job, one that was spawned
 * or connected, may end at any time. It is disconnected when the last group that has it ends. */
#ifndef ORIEL_UCX_WIREUP_GROUP_H
#define ORIEL_UCX_WIREUP_GROUP_H

#include "progress/wait.h"
#include "wireup/node_tree.h"

typedef struct oriel_group {
    uint64_t id;
    int rank, size, job;
    bool spans_jobs, spans_nodes, has_network;
    bool has_neighbours;  /* another of its ranks is on this node */
    bool maps_neighbours; /* on every node, each rank can map all the others */
    oriel_address_table_t addresses;
    oriel_node_tree_t nodes;

    /* Under the engine's lock. */
    int references;
    oriel_table_t members;    /* the processes used so far, by rank */
    oriel_table_t other_jobs; /* every process of another job, by uid */
} oriel_group_t;

/* Under the engine's lock: what this process has spent on learning addresses and window sizes. */
typedef struct oriel_traffic {
    int64_t messages_sent, bytes_received;
} oriel_traffic_t;

extern ORIEL_HIDDEN oriel_traffic_t oriel_lookup_traffic;

/* Under the engine's lock. Neither waits. The first gives the process that an entry describes, and
 * the second also maps it if it is a neighbour. */
oriel_process_t *oriel_group_process(oriel_group_t *group, const oriel_address_entry_t *entry);
oriel_process_t *oriel_group_member(oriel_group_t *group, int rank);

/* Whether `rank` is on this node, as the caller is. Needs no lock. */
static inline bool oriel_group_is_neighbour(const oriel_group_t *group, int rank)
{
    return oriel_address_table_is_local(&group->addresses, rank);
}

/* Under the engine's lock: recent groups, each in the slot that its id picks. Such a group outlives
 * its windows unless it spans jobs, so that the next window needs no wire-up. */
enum { ORIEL_GROUP_CACHE_SLOTS = 8 };
oriel_group_t *oriel_group_cached(int slot);
void oriel_group_cache(oriel_group_t *group);

/* Under the engine's lock: drops a reference. */
void oriel_group_release(oriel_group_t *group);

/* The rank that lies `distance` further round the ring, which is less than a whole turn. */
ORIEL_INLINE int oriel_rank_at(int rank, int64_t distance, int size)
{
    int64_t other = rank + distance;
    return (int)(other < 0 ? other + size : other >= size ? other - size : other);
}

#endif
