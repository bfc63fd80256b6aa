#include "api/api.h"

#include "progress/engine.h"
#include "proto/select.h"
#include "sync/epoch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS_SHOWN = 6 };

typedef struct list {
    FILE *out;
    int count;
} list_t;

static void print_window(FILE *out, const oriel_dev_win_t *win)
{
    if (win->name != NULL && win->name[0] != '\0')
        fprintf(out, "window \"%s\"", win->name);
    else
        fprintf(out, "window %08" PRIx32, (uint32_t)win->id);
}

/* Whether the next item should be printed. */
static bool add_item(list_t *list)
{
    if (list->count > 0 && list->count < ITEMS_SHOWN)
        fputs(", ", list->out);
    return list->count++ < ITEMS_SHOWN;
}

static void list_locks(list_t *list, oriel_dev_win_t *win)
{
    if (oriel_load_relaxed(&oriel_win_sync_of(win)->epoch.type) == ORIEL_EPOCH_LOCK_ALL &&
        add_item(list)) {
        fputs("shared on every rank of ", list->out);
        print_window(list->out, win);
    }
    oriel_target_t *target;
    for (uint32_t position = 0; (target = oriel_target_next(win, &position)) != NULL;) {
        oriel_hold_t hold = oriel_load_relaxed(&oriel_target_sync_of(target)->epoch.hold);
        if (hold == ORIEL_HOLD_NONE || !add_item(list))
            continue;
        fprintf(list->out, "%s on rank %d of ",
                hold == ORIEL_HOLD_EXCLUSIVE ? "exclusive" : "shared", target->rank);
        print_window(list->out, win);
    }
}

static void list_pending(list_t *list, oriel_dev_win_t *win)
{
    oriel_target_t *target;
    ucs_list_for_each (target, &win->pending, pending) {
        if (!add_item(list))
            continue;
        for (int i = 0; i < ORIEL_FLUSHED_PROTOS; i++) {
            const oriel_proto_t *proto = oriel_flushed_protos[i];
            if (oriel_state_of(&target->states, proto->owner) != NULL) {
                proto->describe(target, list->out);
                fputc(' ', list->out);
            }
        }
        fprintf(list->out, "to rank %d of ", target->rank);
        print_window(list->out, win);
    }
    if (oriel_load_relaxed(&win->control->remote_waiters) > 0 && add_item(list)) {
        fprintf(list->out, "%d requests for this rank's lock of ",
                oriel_load_relaxed(&win->control->remote_waiters));
        print_window(list->out, win);
    }
}

static void print_list(FILE *out, const char *title, void (*fill)(list_t *, oriel_dev_win_t *))
{
    list_t list = {out, 0};
    fprintf(out, "; %s: ", title);
    oriel_dev_win_t *win;
    for (size_t position = 0; (win = oriel_table_next(&oriel_windows, &position)) != NULL;)
        fill(&list, win);
    if (list.count == 0)
        fputs("none", out);
    else if (list.count > ITEMS_SHOWN)
        fprintf(out, " and %d more", list.count - ITEMS_SHOWN);
}

void oriel_stall_report(const oriel_wait_t *wait, const char *what, int rank, int64_t waited)
{
    const oriel_dev_win_t *win = wait->subject;
    char *text;
    size_t length;
    FILE *out = oriel_must(open_memstream(&text, &length));
    oriel_engine_lock();
    fputs(wait->call, out);
    if (win != NULL) {
        fprintf(out, " by rank %d of ", win->rank);
        print_window(out, win);
    }
    fprintf(out, " has waited %.1f s for ", (double)waited / (double)ORIEL_SECOND);
    if (rank >= 0)
        fprintf(out, "rank %d (%s)", rank, what);
    else
        fputs(what, out);
    print_list(out, "locks held", list_locks);
    print_list(out, "pending", list_pending);
    oriel_engine_unlock();
    fclose(out);
    /* It was asked for, so no ORIEL_LOG hides it. */
    oriel_log(ORIEL_LOG_ERROR, "%s", text);
    free(text);
}
