#include "sync/notify_request.h"

#include "progress/engine.h"
#include "win/request.h"

/* One request. Those on a counter form a skew heap, whose root is the next to fall due. */
typedef struct node {
    struct node *left, *right;
    int64_t due;
    oriel_dev_request_t *request;
} node_t;

/* A counter that has requests. A poll reads each such counter once, however many it has. */
typedef struct awaited {
    ucs_list_link_t link;
    const oriel_dev_win_t *win;
    const oriel_counter_t *counter;
    node_t *heap;
} awaited_t;

static UCS_LIST_HEAD(counters);
static oriel_table_t by_address;
static atomic_bool has_requests;

static int poll_counters(oriel_poll_mode_t mode);
static oriel_callback_t polling = {.poll = poll_counters};

static node_t *merge(node_t *a, node_t *b)
{
    node_t *root, **link = &root;
    while (a != NULL && b != NULL) {
        node_t *first = a;
        if (b->due < a->due) {
            first = b;
            b = a;
        }
        a = first->right;
        first->right = first->left;
        *link = first;
        link = &first->left;
    }
    *link = a != NULL ? a : b;
    return root;
}

static void note_change(void)
{
    bool has_some = !ucs_list_is_empty(&counters);
    oriel_store_release(&has_requests, has_some);
    oriel_callback_set_needs(&polling, has_some ? ORIEL_NEED_POLLS : 0);
}

/* Completes the requests for which `value` is enough, and frees the counter if none is left. */
static int complete_up_to(awaited_t *awaited, int64_t value)
{
    int completed = 0;
    for (node_t *node; (node = awaited->heap) != NULL && node->due <= value; completed++) {
        awaited->heap = merge(node->left, node->right);
        oriel_request_complete(node->request);
        free(node);
    }
    if (awaited->heap == NULL) {
        oriel_table_take(&by_address, (uintptr_t)awaited->counter);
        ucs_list_del(&awaited->link);
        free(awaited);
        note_change();
    }
    return completed;
}

static int poll_counters(oriel_poll_mode_t mode)
{
    (void)mode;
    int completed = 0;
    awaited_t *awaited, *next;
    ucs_list_for_each_safe (awaited, next, &counters, link)
        completed += complete_up_to(awaited, oriel_load_acquire(awaited->counter));
    return completed;
}

oriel_dev_request_t *oriel_notify_request_start(const oriel_dev_win_t *win,
                                                const oriel_counter_t *counter, int64_t due)
{
    oriel_dev_request_t *request = oriel_request_new(win->rank);
    node_t *node = oriel_must(malloc(sizeof *node));
    *node = (node_t){.due = due, .request = request};
    oriel_engine_lock();
    if (polling.bit == 0)
        oriel_callback_register(&polling);
    awaited_t *awaited = oriel_table_get(&by_address, (uintptr_t)counter);
    if (awaited == NULL) {
        awaited = oriel_must(malloc(sizeof *awaited));
        *awaited = (awaited_t){.win = win, .counter = counter};
        oriel_table_put(&by_address, (uintptr_t)counter, awaited);
        ucs_list_add_tail(&counters, &awaited->link);
        note_change();
    }
    awaited->heap = merge(awaited->heap, node);
    oriel_engine_unlock();
    return request;
}

void oriel_notify_requests_complete(const oriel_counter_t *counter, int64_t value)
{
    if (!oriel_load_acquire(&has_requests))
        return;
    oriel_engine_lock();
    awaited_t *awaited = oriel_table_get(&by_address, (uintptr_t)counter);
    if (awaited != NULL)
        complete_up_to(awaited, value);
    oriel_engine_unlock();
}

void oriel_notify_requests_end(const oriel_dev_win_t *win)
{
    if (!oriel_load_acquire(&has_requests))
        return;
    oriel_engine_lock();
    awaited_t *awaited, *next;
    ucs_list_for_each_safe (awaited, next, &counters, link) {
        if (win == NULL || awaited->win == win)
            complete_up_to(awaited, INT64_MAX);
    }
    oriel_engine_unlock();
}
