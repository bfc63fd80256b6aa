/* What the watch keeps for each thread that it has attached to. */
#ifndef ORIEL_CHECK_WATCH_WATCHER_H
#define ORIEL_CHECK_WATCH_WATCHER_H

#include "base/system.h"
#include "watch/pages.h"

#include <signal.h>

enum { ORIEL_MOST_STEPPED_PAGES = 4 };

typedef struct oriel_watcher {
    oriel_holder_t holder;
    struct oriel_watcher *next;
    long thread_id;
    char *stack;            /* on which its signals are handled */
    stack_t programs_stack; /* the one that the program believes they are handled on */
    bool owes_arming;       /* after its next system call */
    int stepped_count;
    int64_t stepped[ORIEL_MOST_STEPPED_PAGES]; /* open for one instruction */
} oriel_watcher_t;

/* NULL in a thread that is not attached. */
extern ORIEL_HIDDEN ORIEL_PER_THREAD oriel_watcher_t *oriel_watcher;

/* Makes this thread's, and gives it its stack for signals. */
void oriel_watcher_make(void);

#endif
