#include "lock/global_switch.h"

#include "base/config.h"

#include <stdlib.h>

enum { OPEN, CLOSING, CLOSED, DRAINING };

static oriel_lock_kind_t other_than(oriel_lock_kind_t kind)
{
    return kind == ORIEL_LOCK_SHARED ? ORIEL_LOCK_EXCLUSIVE : ORIEL_LOCK_SHARED;
}

/* Opening forgets every request, and whoever still waits then repeats its own. */
bool oriel_switch_request(oriel_node_lock_t *node, oriel_lock_kind_t kind)
{
    unsigned bit = 1U << kind;
    return oriel_global_lock_mode(&node->lock) != kind &&
           (oriel_load_relaxed(&node->wanted) & bit) == 0 &&
           (atomic_fetch_or(&node->wanted, bit) & bit) == 0;
}

static void tell_children(oriel_switch_tree_t *tree, oriel_switch_op_t op, int64_t value)
{
    tree->awaited = op == ORIEL_SWITCH_OPEN ? 0 : tree->child_count;
    for (int i = 0; i < tree->child_count; i++)
        tree->send(tree, tree->children[i], op, value);
}

static void begin_closing(oriel_node_lock_t *node, oriel_switch_tree_t *tree)
{
    node->stage = CLOSING;
    tree->has_failed = false;
    tell_children(tree, ORIEL_SWITCH_CLOSE, node->fairness.span);
}

static void open_subtree(oriel_node_lock_t *node, oriel_switch_tree_t *tree, oriel_switch_op_t op,
                         oriel_lock_kind_t mode)
{
    node->stage = op == ORIEL_SWITCH_OPEN ? OPEN : DRAINING;
    if (op == ORIEL_SWITCH_OPEN)
        node->fairness = (oriel_fairness_t){0};
    else
        oriel_fairness_opened(&node->fairness);
    tree->has_asked = false;
    oriel_store_release(&node->wanted, 0);
    oriel_global_lock_open(&node->lock, mode);
    tell_children(tree, op, mode);
}

/* Each of the next three returns whether it is waiting for this node's holders, or for a time. */

static bool advance_draining(oriel_node_lock_t *node, oriel_switch_tree_t *tree)
{
    if (!oriel_global_lock_has_drained(&node->lock))
        return true;
    if (tree->awaited == 0) {
        node->stage = OPEN;
        if (tree->parent >= 0)
            tree->send(tree, tree->parent, ORIEL_SWITCH_DRAINED, 0);
    }
    return false;
}

static bool advance_open(oriel_node_lock_t *node, oriel_switch_tree_t *tree)
{
    oriel_lock_kind_t other = other_than(oriel_global_lock_mode(&node->lock));
    if ((oriel_load_acquire(&node->wanted) >> other & 1) == 0)
        return false;
    if (tree->parent >= 0) {
        if (!tree->has_asked)
            tree->send(tree, tree->parent, ORIEL_SWITCH_WANT, other);
        tree->has_asked = true;
        return false;
    }
    if (!oriel_fairness_may_close(&node->fairness))
        return true;
    oriel_fairness_closed(&node->fairness);
    begin_closing(node, tree);
    return false;
}

static bool advance_closing(oriel_node_lock_t *node, oriel_switch_tree_t *tree)
{
    if (!tree->has_failed && !oriel_global_lock_close(&node->lock)) {
        if (!oriel_fairness_must_open(&node->fairness))
            return true;
        tree->has_failed = true;
    }
    if (tree->awaited > 0)
        return false;
    oriel_lock_kind_t mode = oriel_global_lock_mode(&node->lock);
    node->stage = CLOSED;
    if (tree->parent >= 0)
        tree->send(tree, tree->parent, ORIEL_SWITCH_CLOSED, !tree->has_failed);
    else if (tree->has_failed)
        open_subtree(node, tree, ORIEL_SWITCH_REOPEN, mode);
    else
        open_subtree(node, tree, ORIEL_SWITCH_OPEN, other_than(mode));
    return node->stage == DRAINING;
}

static bool advance(oriel_node_lock_t *node, oriel_switch_tree_t *tree)
{
    return (node->stage == DRAINING && advance_draining(node, tree)) ||
           (node->stage == OPEN && advance_open(node, tree)) ||
           (node->stage == CLOSING && advance_closing(node, tree));
}

static bool try_guard(oriel_node_lock_t *node)
{
    return !oriel_load_relaxed(&node->is_busy) && !atomic_exchange(&node->is_busy, true);
}

bool oriel_switch_progress_alone(oriel_node_lock_t *node)
{
    if (!oriel_load_acquire(&node->has_children) && try_guard(node)) {
        if (!oriel_load_acquire(&node->has_children))
            advance(node, &(oriel_switch_tree_t){.parent = -1});
        oriel_store_release(&node->is_busy, false);
    }
    return !atomic_load(&node->has_children);
}

bool oriel_switch_progress(oriel_node_lock_t *node, oriel_switch_tree_t *tree)
{
    if (!try_guard(node))
        return true;
    bool is_waiting = advance(node, tree);
    oriel_store_release(&node->is_busy, false);
    return is_waiting;
}

/* During an attempt the new child, which starts closed, just waits for the next opening. */
static void add_child(oriel_node_lock_t *node, oriel_switch_tree_t *tree, int rank)
{
    atomic_store(&node->has_children, true);
    tree->children =
        oriel_must(realloc(tree->children, (size_t)(tree->child_count + 1) * sizeof(int)));
    tree->children[tree->child_count++] = rank;
    if (node->stage == OPEN || node->stage == DRAINING)
        tree->send(tree, rank, ORIEL_SWITCH_OPEN, oriel_global_lock_mode(&node->lock));
}

static bool handle(oriel_node_lock_t *node, oriel_switch_tree_t *tree, int rank,
                   oriel_switch_op_t op, int64_t value)
{
    bool is_kind = value == ORIEL_LOCK_SHARED || value == ORIEL_LOCK_EXCLUSIVE;
    if (op == ORIEL_SWITCH_WANT && is_kind) {
        atomic_fetch_or(&node->wanted, 1U << value);
    } else if (op == ORIEL_SWITCH_JOIN) {
        add_child(node, tree, rank);
    } else if ((op == ORIEL_SWITCH_CLOSED || op == ORIEL_SWITCH_DRAINED) && tree->awaited > 0) {
        tree->awaited--;
        tree->has_failed |= op == ORIEL_SWITCH_CLOSED && value == 0;
    } else if (op == ORIEL_SWITCH_CLOSE && rank == tree->parent) {
        node->fairness = (oriel_fairness_t){.span = value, .since = oriel_now()};
        begin_closing(node, tree);
    } else if ((op == ORIEL_SWITCH_OPEN || op == ORIEL_SWITCH_REOPEN) && rank == tree->parent &&
               is_kind) {
        open_subtree(node, tree, op, (oriel_lock_kind_t)value);
    } else {
        return false;
    }
    return true;
}

bool oriel_switch_receive(oriel_node_lock_t *node, oriel_switch_tree_t *tree, int rank,
                          oriel_switch_op_t op, int64_t value)
{
    for (unsigned attempts = 0; !try_guard(node);)
        oriel_back_off(&attempts);
    bool is_valid = handle(node, tree, rank, op, value);
    oriel_store_release(&node->is_busy, false);
    return is_valid;
}

void oriel_switch_join(oriel_node_lock_t *node, oriel_switch_tree_t *tree)
{
    oriel_global_lock_close(&node->lock);
    node->stage = CLOSED;
    tree->send(tree, tree->parent, ORIEL_SWITCH_JOIN, 0);
}
