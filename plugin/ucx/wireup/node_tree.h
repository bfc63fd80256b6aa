/* The nodes of a group, as a binary tree. The lowest rank of each node is its leader, and rank 0 is
 * the root. Every rank works it out alone, from the address table. */
#ifndef ORIEL_UCX_WIREUP_NODE_TREE_H
#define ORIEL_UCX_WIREUP_NODE_TREE_H

#include "wireup/address_table.h"

/* This rank's node. */
typedef struct oriel_node_tree {
    int count; /* of all nodes */
    int leader;
    int local_rank;               /* this rank's position on the node */
    int parent;                   /* a leader, or -1 */
    int child_count, children[2]; /* leaders */
} oriel_node_tree_t;

oriel_node_tree_t oriel_node_tree_of(const oriel_address_table_t *addresses, int rank);

#endif
