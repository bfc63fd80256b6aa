#include "sync/lock_service.h"

#include "progress/engine.h"
#include "sync/epoch.h"

#include <stdlib.h>

typedef struct remote_waiter {
    ucs_list_link_t link;
    oriel_lock_waiter_t waiter;
    int origin;
} remote_waiter_t;

struct oriel_lock_service {
    oriel_switch_tree_t tree;
    oriel_dev_win_t *win;
    ucs_list_link_t waiters[2];             /* by kind */
    int granted[ORIEL_HOLD_SHARED_ODD + 1]; /* by hold */
    bool is_switching, is_busy;
    ucs_list_link_t link; /* among the busy ones */
};

static UCS_LIST_HEAD(busy_services);

static int poll_busy_services(oriel_poll_mode_t mode);
static oriel_callback_t serving = {.poll = poll_busy_services};

void oriel_lock_service_init(void)
{
    oriel_callback_register(&serving);
}

static void send_switch(oriel_switch_tree_t *tree, int rank, oriel_switch_op_t op, int64_t value)
{
    oriel_win_send(
        ((oriel_lock_service_t *)tree)->win, rank,
        (oriel_header_t){.value = (uint64_t)value, .kind = ORIEL_MSG_LOCK_SWITCH, .extra = op},
        NULL, 0, NULL);
}

static void grant(oriel_lock_service_t *service, int origin, oriel_hold_t hold)
{
    service->granted[hold]++;
    oriel_win_send(service->win, origin,
                   (oriel_header_t){.kind = ORIEL_MSG_LOCK_REPLY, .extra = hold}, NULL, 0, NULL);
}

static void drop_first(oriel_lock_service_t *service, ucs_list_link_t *queue)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): what was freed had left the list */
    free(ucs_list_extract_head(queue, remote_waiter_t, link));
    atomic_fetch_sub(&service->win->control->remote_waiters, 1);
}

/* Writers are queued in the order of their tickets, and what stops one reader stops all. */
static int grant_from(oriel_lock_service_t *service, ucs_list_link_t *queue)
{
    int count = 0;
    for (; !ucs_list_is_empty(queue); count++) {
        remote_waiter_t *first = ucs_list_head(queue, remote_waiter_t, link);
        oriel_hold_t hold = oriel_target_lock_poll(&service->win->control->lock, &first->waiter);
        if (hold == ORIEL_HOLD_NONE)
            break;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): what was freed had left the list */
        grant(service, first->origin, hold);
        drop_first(service, queue);
    }
    return count;
}

/* A neighbour that releases a lock rings the doorbell, but a time limit just runs out. */
static void set_busy(oriel_lock_service_t *service, bool is_busy)
{
    if (is_busy == service->is_busy)
        return;
    service->is_busy = is_busy;
    if (is_busy)
        ucs_list_add_tail(&busy_services, &service->link);
    else
        ucs_list_del(&service->link);
    oriel_callback_set_needs(
        &serving, ucs_list_is_empty(&busy_services) ? 0 : ORIEL_NEED_POLLS | ORIEL_NEED_TICKS);
}

static int advance(oriel_lock_service_t *service)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    oriel_control_t *control = service->win->control;
    int count = grant_from(service, &service->waiters[ORIEL_LOCK_SHARED]);
    count += grant_from(service, &service->waiters[ORIEL_LOCK_EXCLUSIVE]);
    if (service->is_switching)
        service->is_switching = oriel_switch_progress(&control->node_lock, &service->tree);
    set_busy(service, service->is_switching || oriel_load_relaxed(&control->remote_waiters) > 0);
    return count;
}

static int poll_busy_services(oriel_poll_mode_t mode)
{
    (void)mode;
    int count = 0;
    oriel_lock_service_t *service, *next;
    ucs_list_for_each_safe (service, next, &busy_services, link)
        count += advance(service);
    return count;
}

oriel_lock_service_t *oriel_lock_service_open(oriel_dev_win_t *win)
{
    const oriel_node_tree_t *nodes = &win->group->nodes;
    bool leads = nodes->leader == win->rank;
    oriel_lock_service_t *service = oriel_must(malloc(sizeof *service));
    *service = (oriel_lock_service_t){
        {send_switch, .parent = leads ? nodes->parent : nodes->leader}, .win = win};
    ucs_list_head_init(&service->waiters[ORIEL_LOCK_SHARED]);
    ucs_list_head_init(&service->waiters[ORIEL_LOCK_EXCLUSIVE]);
    if (leads && nodes->child_count > 0) {
        service->tree.child_count = nodes->child_count;
        service->tree.children = memcpy(oriel_must(malloc(sizeof nodes->children)), nodes->children,
                                        sizeof nodes->children);
    }
    return service;
}

void oriel_lock_service_close(oriel_lock_service_t *service)
{
    for (int kind = 0; kind < 2; kind++)
        while (!ucs_list_is_empty(&service->waiters[kind]))
            drop_first(service, &service->waiters[kind]);
    set_busy(service, false);
    free(service->tree.children);
    free(service);
}

bool oriel_lock_receive_request(oriel_dev_win_t *win, const oriel_received_t *message)
{
    oriel_lock_service_t *service = oriel_win_sync_of(win)->service;
    oriel_lock_kind_t kind = message->header.extra;
    if (kind > ORIEL_LOCK_EXCLUSIVE)
        return false;
    oriel_engine_note_request();
    oriel_hold_t hold = oriel_target_lock_try(&win->control->lock, kind);
    if (ORIEL_LIKELY(hold != ORIEL_HOLD_NONE)) {
        grant(service, message->header.rank, hold);
        return true;
    }
    remote_waiter_t *waiter = oriel_must(malloc(sizeof *waiter));
    waiter->origin = message->header.rank;
    waiter->waiter = oriel_target_lock_enqueue(&win->control->lock, kind);
    ucs_list_add_tail(&service->waiters[kind], &waiter->link);
    atomic_fetch_add(&win->control->remote_waiters, 1);
    advance(service);
    return true;
}

bool oriel_lock_service_release(oriel_lock_service_t *service, oriel_hold_t hold)
{
    if (service->granted[hold] == 0)
        return false;
    service->granted[hold]--;
    oriel_target_lock_release(&service->win->control->lock, hold);
    if (service->is_busy)
        advance(service);
    return true;
}

static bool take_step(oriel_lock_service_t *service, int rank, oriel_switch_op_t op, int64_t value)
{
    if (!oriel_switch_receive(&service->win->control->node_lock, &service->tree, rank, op, value))
        return false;
    service->is_switching = true;
    advance(service);
    return true;
}

bool oriel_lock_receive_switch(oriel_dev_win_t *win, const oriel_received_t *message)
{
    const oriel_header_t *header = &message->header;
    return take_step(oriel_win_sync_of(win)->service, header->rank, header->extra,
                     (int64_t)header->value);
}

void oriel_lock_service_join(oriel_lock_service_t *service)
{
    oriel_switch_join(&service->win->control->node_lock, &service->tree);
}

void oriel_lock_service_want(oriel_lock_service_t *service, int leader, oriel_lock_kind_t kind)
{
    if (leader == service->win->rank)
        take_step(service, leader, ORIEL_SWITCH_WANT, kind);
    else
        send_switch(&service->tree, leader, ORIEL_SWITCH_WANT, kind);
}
