#include "route/lock_service.h"

#include "data/wire.h"
#include "fabric/link.h"

#include <stdlib.h>

typedef struct remote_waiter {
    ucs_list_link_t link;
    oriel_lock_waiter_t waiter;
    int origin;
} remote_waiter_t;

static UCS_LIST_HEAD(busy_windows);

static int poll_busy_windows(oriel_effort_t effort);
static oriel_duty_t serving = {.poll = poll_busy_windows};

void oriel_lock_service_init(void)
{
    oriel_duty_add(&serving);
}

static void send(oriel_dev_win_t *win, int rank, oriel_side_t side, oriel_header_t header)
{
    header.window = win->id;
    header.rank = win->rank;
    oriel_link_send(oriel_group_member(win->group, rank), side,
                    oriel_message_copy(&header, sizeof header, sizeof header), NULL);
}

static void send_switch(oriel_switch_tree_t *tree, int rank, oriel_switch_op_t op, int64_t value)
{
    oriel_dev_win_t *win = ucs_container_of(tree, oriel_dev_win_t, locks.tree);
    oriel_win_count_message(win, sizeof(oriel_header_t));
    send(win, rank, ORIEL_ORIGIN,
         (oriel_header_t){.mark = (uint64_t)value, .kind = ORIEL_KIND_SWITCH, .extra = op});
}

static void grant(oriel_dev_win_t *win, int origin, oriel_hold_t hold)
{
    win->locks.granted[hold]++;
    send(win, origin, ORIEL_SERVICE, (oriel_header_t){.kind = ORIEL_KIND_LOCKED, .extra = hold});
}

static void drop_first(oriel_dev_win_t *win, ucs_list_link_t *queue)
{
    free(ucs_list_extract_head(queue, remote_waiter_t, link));
    atomic_fetch_sub(&win->control->remote_waiters, 1);
}

/* Writers are queued in the order of their tickets, and what stops one reader stops all. */
static int grant_from(oriel_dev_win_t *win, ucs_list_link_t *queue)
{
    int count = 0;
    for (; !ucs_list_is_empty(queue); count++) {
        remote_waiter_t *first = ucs_list_head(queue, remote_waiter_t, link);
        oriel_hold_t hold = oriel_target_lock_poll(&win->control->lock, &first->waiter);
        if (hold == ORIEL_HOLD_NONE)
            break;
        grant(win, first->origin, hold);
        drop_first(win, queue);
    }
    return count;
}

/* A neighbour that releases a lock rings the doorbell, but a time limit just runs out. */
static void set_busy(oriel_lock_service_t *locks, bool is_busy)
{
    if (is_busy == locks->is_busy)
        return;
    locks->is_busy = is_busy;
    if (is_busy)
        ucs_list_add_tail(&busy_windows, &locks->link);
    else
        ucs_list_del(&locks->link);
    oriel_duty_need(&serving,
                    ucs_list_is_empty(&busy_windows) ? 0 : ORIEL_NEED_POLLS | ORIEL_NEED_TICKS);
}

static int advance(oriel_dev_win_t *win)
{
    oriel_lock_service_t *locks = &win->locks;
    int count = grant_from(win, &locks->waiters[ORIEL_LOCK_SHARED]);
    count += grant_from(win, &locks->waiters[ORIEL_LOCK_EXCLUSIVE]);
    if (locks->is_switching)
        locks->is_switching = oriel_switch_progress(&win->control->node_lock, &locks->tree);
    set_busy(locks, locks->is_switching || oriel_peek(&win->control->remote_waiters) > 0);
    return count;
}

static int poll_busy_windows(oriel_effort_t effort)
{
    (void)effort;
    int count = 0;
    oriel_dev_win_t *win, *next;
    ucs_list_for_each_safe (win, next, &busy_windows, locks.link)
        count += advance(win);
    return count;
}

void oriel_lock_service_open(oriel_dev_win_t *win)
{
    oriel_lock_service_t *locks = &win->locks;
    const oriel_node_tree_t *nodes = &win->group->nodes;
    ucs_list_head_init(&locks->waiters[ORIEL_LOCK_SHARED]);
    ucs_list_head_init(&locks->waiters[ORIEL_LOCK_EXCLUSIVE]);
    locks->tree = (oriel_switch_tree_t){send_switch, .parent = nodes->leader};
    if (nodes->leader != win->rank)
        return;
    locks->tree.parent = nodes->parent;
    locks->tree.child_count = nodes->child_count;
    if (nodes->child_count > 0)
        locks->tree.children = memcpy(oriel_must(malloc(sizeof nodes->children)), nodes->children,
                                      sizeof nodes->children);
}

void oriel_lock_service_close(oriel_dev_win_t *win)
{
    oriel_lock_service_t *locks = &win->locks;
    for (int kind = 0; locks->is_busy && kind < 2; kind++)
        while (!ucs_list_is_empty(&locks->waiters[kind]))
            drop_first(win, &locks->waiters[kind]);
    set_busy(locks, false);
    free(locks->tree.children);
}

void oriel_lock_service_request(oriel_dev_win_t *win, int origin, oriel_lock_kind_t kind)
{
    oriel_engine_note_request();
    oriel_hold_t hold = oriel_target_lock_try(&win->control->lock, kind);
    if (ORIEL_LIKELY(hold != ORIEL_HOLD_NONE)) {
        grant(win, origin, hold);
        return;
    }
    remote_waiter_t *waiter = oriel_must(malloc(sizeof *waiter));
    waiter->origin = origin;
    waiter->waiter = oriel_target_lock_enqueue(&win->control->lock, kind);
    ucs_list_add_tail(&win->locks.waiters[kind], &waiter->link);
    atomic_fetch_add(&win->control->remote_waiters, 1);
    advance(win);
}

bool oriel_lock_service_release(oriel_dev_win_t *win, oriel_hold_t hold)
{
    if (win->locks.granted[hold] == 0)
        return false;
    win->locks.granted[hold]--;
    oriel_target_lock_release(&win->control->lock, hold);
    if (win->locks.is_busy)
        advance(win);
    return true;
}

bool oriel_lock_service_switch(oriel_dev_win_t *win, int rank, oriel_switch_op_t op, int64_t value)
{
    if (!oriel_switch_receive(&win->control->node_lock, &win->locks.tree, rank, op, value))
        return false;
    win->locks.is_switching = true;
    advance(win);
    return true;
}
