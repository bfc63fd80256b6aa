#include "route/watch.h"

#include "base/engine.h"
#include "state/request.h"

typedef struct watch {
    ucs_list_link_t link;
    const oriel_dev_win_t *win;
    const oriel_cell_t *cell;
    int64_t due;
    oriel_dev_request_t *request;
} watch_t;

static UCS_LIST_HEAD(watches);
static atomic_bool has_watches;

static int complete_what_is_due(oriel_effort_t effort);
static oriel_duty_t watching = {.poll = complete_what_is_due};

static void note_change(void)
{
    bool has_some = !ucs_list_is_empty(&watches);
    oriel_release(&has_watches, has_some);
    oriel_duty_need(&watching, has_some ? ORIEL_NEED_POLLS : 0);
}

static void complete(watch_t *watch)
{
    oriel_release(&watch->request->is_complete, true);
    ucs_list_del(&watch->link);
    free(watch);
    note_change();
}

static int complete_what_is_due(oriel_effort_t effort)
{
    (void)effort;
    int completed = 0;
    watch_t *watch, *next;
    ucs_list_for_each_safe (watch, next, &watches, link) {
        if (oriel_acquire(watch->cell) >= watch->due) {
            complete(watch);
            completed++;
        }
    }
    return completed;
}

oriel_dev_request_t *oriel_watch_start(const oriel_dev_win_t *win, const oriel_cell_t *cell,
                                       int64_t due)
{
    oriel_dev_request_t *request = oriel_request_new(win->rank);
    watch_t *watch = oriel_must(malloc(sizeof *watch));
    *watch = (watch_t){.win = win, .cell = cell, .due = due, .request = request};
    oriel_engine_lock();
    if (watching.bit == 0)
        oriel_duty_add(&watching);
    ucs_list_add_tail(&watches, &watch->link);
    note_change();
    oriel_engine_unlock();
    return request;
}

void oriel_watches_note(const oriel_cell_t *cell, int64_t value)
{
    if (!oriel_acquire(&has_watches))
        return;
    oriel_engine_lock();
    watch_t *watch, *next;
    ucs_list_for_each_safe (watch, next, &watches, link) {
        if (watch->cell == cell && value >= watch->due)
            complete(watch);
    }
    oriel_engine_unlock();
}

void oriel_watches_end(const oriel_dev_win_t *win)
{
    if (!oriel_acquire(&has_watches))
        return;
    oriel_engine_lock();
    watch_t *watch, *next;
    ucs_list_for_each_safe (watch, next, &watches, link) {
        if (win == NULL || watch->win == win)
            complete(watch);
    }
    oriel_engine_unlock();
}
