#include "sync/watch.h"

#include "progress/engine.h"
#include "win/request.h"

/* One request. Those on a counter form a skew heap, whose root is the next to fall due. */
typedef struct watch {
    struct watch *left, *right;
    int64_t due;
    oriel_dev_request_t *request;
} watch_t;

/* A counter that has requests. A poll reads each such counter once, however many it has. */
typedef struct counter {
    ucs_list_link_t link;
    const oriel_dev_win_t *win;
    const oriel_counter_t *cell;
    watch_t *heap;
} counter_t;

static UCS_LIST_HEAD(counters);
static oriel_table_t counters_by_cell;
static atomic_bool has_watches;

static int poll_counters(oriel_poll_mode_t mode);
static oriel_callback_t watching = {.poll = poll_counters};

static watch_t *merge(watch_t *a, watch_t *b)
{
    watch_t *root, **link = &root;
    while (a != NULL && b != NULL) {
        watch_t *first = a;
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
    oriel_store_release(&has_watches, has_some);
    oriel_callback_set_needs(&watching, has_some ? ORIEL_NEED_POLLS : 0);
}

/* Completes the requests for which `value` is enough, and frees the counter if none is left. */
static int complete_up_to(counter_t *counter, int64_t value)
{
    int completed = 0;
    for (watch_t *watch; (watch = counter->heap) != NULL && watch->due <= value; completed++) {
        counter->heap = merge(watch->left, watch->right);
        oriel_request_complete(watch->request);
        free(watch);
    }
    if (counter->heap == NULL) {
        oriel_table_take(&counters_by_cell, (uintptr_t)counter->cell);
        ucs_list_del(&counter->link);
        free(counter);
        note_change();
    }
    return completed;
}

static int poll_counters(oriel_poll_mode_t mode)
{
    (void)mode;
    int completed = 0;
    counter_t *counter, *next;
    ucs_list_for_each_safe (counter, next, &counters, link)
        completed += complete_up_to(counter, oriel_load_acquire(counter->cell));
    return completed;
}

oriel_dev_request_t *oriel_watch_start(const oriel_dev_win_t *win, const oriel_counter_t *cell,
                                       int64_t due)
{
    oriel_dev_request_t *request = oriel_request_new(win->rank);
    watch_t *watch = oriel_must(malloc(sizeof *watch));
    *watch = (watch_t){.due = due, .request = request};
    oriel_engine_lock();
    if (watching.bit == 0)
        oriel_callback_register(&watching);
    counter_t *counter = oriel_table_get(&counters_by_cell, (uintptr_t)cell);
    if (counter == NULL) {
        counter = oriel_must(malloc(sizeof *counter));
        *counter = (counter_t){.win = win, .cell = cell};
        oriel_table_put(&counters_by_cell, (uintptr_t)cell, counter);
        ucs_list_add_tail(&counters, &counter->link);
        note_change();
    }
    counter->heap = merge(counter->heap, watch);
    oriel_engine_unlock();
    return request;
}

void oriel_watches_note(const oriel_counter_t *cell, int64_t value)
{
    if (!oriel_load_acquire(&has_watches))
        return;
    oriel_engine_lock();
    counter_t *counter = oriel_table_get(&counters_by_cell, (uintptr_t)cell);
    if (counter != NULL)
        complete_up_to(counter, value);
    oriel_engine_unlock();
}

void oriel_watches_end(const oriel_dev_win_t *win)
{
    if (!oriel_load_acquire(&has_watches))
        return;
    oriel_engine_lock();
    counter_t *counter, *next;
    ucs_list_for_each_safe (counter, next, &counters, link) {
        if (win == NULL || counter->win == win)
            complete_up_to(counter, INT64_MAX);
    }
    oriel_engine_unlock();
}
