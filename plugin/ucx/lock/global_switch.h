/* Switches every node's copy of a window's global lock to the other mode.
 *
 * The lowest rank of each node is its leader, and the leaders form a tree. A request for the other
 * mode goes up to the root, which makes an attempt in two waves, each of O(log nodes) steps:
 *
 *   CLOSE goes down. Each node keeps newcomers out for a limited time, and answers CLOSED once its
 *   subtree is empty, or that time is up.
 *   OPEN goes down, with the new mode if all were empty and the old one otherwise. In that case
 * each node answers DRAINED once the holders of that moment have left, and the root may try again.
 *
 * So a switch takes all nodes or none, and cannot deadlock with a rank that holds some locks and
 * wants more. On one node there is no tree, and the waiters run the switch without the leader. */
#ifndef ORIEL_UCX_LOCK_GLOBAL_SWITCH_H
#define ORIEL_UCX_LOCK_GLOBAL_SWITCH_H

#include "lock/global_lock.h"

typedef enum oriel_switch_op {
    ORIEL_SWITCH_WANT,    /* up; the value is a kind */
    ORIEL_SWITCH_CLOSE,   /* down; for how long */
    ORIEL_SWITCH_CLOSED,  /* up; whether the subtree is empty */
    ORIEL_SWITCH_OPEN,    /* down; the mode */
    ORIEL_SWITCH_REOPEN,  /* down; the mode, after an attempt that failed */
    ORIEL_SWITCH_DRAINED, /* up */
    ORIEL_SWITCH_JOIN     /* up; from a rank that cannot map its leader's copy, and keeps its own */
} oriel_switch_op_t;

/* A node's copy of the lock, and the state of its switch, in shared memory. All zeros is idle. */
typedef struct oriel_node_lock {
    oriel_global_lock_t lock;
    atomic_uint wanted;       /* a bit for each kind that was asked for since the lock was opened */
    atomic_bool has_children; /* a rank has joined, so only the leader may run the switch */
    atomic_bool is_busy;      /* guards the rest */
    uint8_t stage;
    oriel_fairness_t fairness;
} oriel_node_lock_t;

/* A leader's place in the tree. Messages between two ranks arrive in order. */
typedef struct oriel_switch_tree {
    void (*send)(struct oriel_switch_tree *tree, int rank, oriel_switch_op_t op, int64_t value);
    int parent;                 /* or -1 */
    int *children, child_count; /* from malloc */
    int awaited;                /* answers to the last wave */
    bool has_failed, has_asked;
} oriel_switch_tree_t;

/* A waiter repeats this. It returns true if the request is new, and the leader should be told. */
bool oriel_switch_request(oriel_node_lock_t *node, oriel_lock_kind_t kind);

/* For any rank of a window on one node: does what can be done now, or returns false if that is up
 * to the leader. */
bool oriel_switch_progress_alone(oriel_node_lock_t *node);

/* The rest are for a leader, one thread at a time. */

/* Does what can be done now. Returns whether it must be called again even if no message comes. */
bool oriel_switch_progress(oriel_node_lock_t *node, oriel_switch_tree_t *tree);
/* To be followed by a call of the above. Returns false for a message that no rank would send. */
bool oriel_switch_receive(oriel_node_lock_t *node, oriel_switch_tree_t *tree, int rank,
                          oriel_switch_op_t op, int64_t value);
/* Makes an unused copy the child of the tree's parent. It stays closed until that has answered. */
void oriel_switch_join(oriel_node_lock_t *node, oriel_switch_tree_t *tree);

#endif
