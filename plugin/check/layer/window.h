/* What the checker keeps for each window. The device's own window is handed on as it is. */
#ifndef ORIEL_CHECK_LAYER_WINDOW_H
#define ORIEL_CHECK_LAYER_WINDOW_H

#include "job/cells.h"
#include "job/mail.h"
#include "race/memory.h"

typedef TAILQ_HEAD(oriel_operations, oriel_operation) oriel_operations_t;

/* One rank of the window, as an origin sees it. */
typedef struct oriel_target {
    int owner; /* its rank in the job */
    int64_t base, unit;
    /* Those that are not complete here, and those that are but may not have landed. */
    oriel_operations_t borrowing, travelling;
    LIST_ENTRY(oriel_target) busy_link;
    bool is_busy;
    bool is_started;
    const void *post_seen_by; /* the last thread to acquire its post, in this epoch */
    /* The accumulates that one thread has made with no news between them. */
    struct oriel_run {
        const void *thread;
        uint64_t news;
        int length;
        oriel_moment_t announced;
    } run;
    oriel_letter_t lock; /* its touch has no window unless this rank holds a lock on the target */
} oriel_target_t;

typedef struct oriel_window {
    oriel_exposure_t exposure;
    LIST_ENTRY(oriel_window) link;
    const oriel_dev_win_t *inner;
    int rank, size;
    bool is_shared;
    uint32_t fences, meetings;
    oriel_letter_t lock_all; /* as a target's `lock` */
    LIST_HEAD(, oriel_attachment) attachments;
    LIST_HEAD(, oriel_target) busy; /* those that may have pending operations */
    oriel_operations_t fetched;     /* complete, but their flags' cells are yet to be acquired */
    oriel_spinlock_t completing;
    oriel_target_t targets[];
} oriel_window_t;

/* NULL if the window is not checked, or the check has ended. */
oriel_window_t *oriel_window_find(const oriel_dev_win_t *inner);

/* Collective, once the device has made the window. */
void oriel_window_add(const oriel_dev_win_t *inner, const oriel_win_params_t *params,
                      bool is_dynamic, bool is_shared);

/* Takes it out of the table, before the device's window goes and its address is used again. Gives
 * it even after the check has ended. */
oriel_window_t *oriel_window_take(const oriel_dev_win_t *inner);
/* It must have no pending operation. */
void oriel_window_destroy(oriel_window_t *window);

void oriel_window_attach(oriel_window_t *window, const void *base, int64_t size);
void oriel_window_detach(oriel_window_t *window, const void *base);

/* No other thread may make or free one meanwhile. */
void oriel_windows_visit(void (*visit)(oriel_window_t *window));

typedef enum oriel_purpose {
    ORIEL_FOR_MEETING,
    ORIEL_FOR_SYNC,
    ORIEL_FOR_POST,
    ORIEL_FOR_COMPLETE,
    ORIEL_FOR_SHARED_LOCK,
    ORIEL_FOR_EXCLUSIVE_LOCK,
    ORIEL_FOR_LOCK_ALL,
    ORIEL_FOR_ANY_EXCLUSIVE_LOCK,
    /* The rest are in the table of flags. */
    ORIEL_FOR_FLAG,
    ORIEL_FOR_LONG_ACCUMULATE,
    ORIEL_FOR_ANY_ACCUMULATE,
    ORIEL_FOR_COUNTER
} oriel_purpose_t;

/* A cell at that rank of the window. `detail` tells apart those of one purpose. Its key is
 * negative as a signed number, unlike the ticket of an operation. */
oriel_cell_t oriel_window_cell(const oriel_window_t *window, int rank, oriel_purpose_t purpose,
                               uint64_t detail);

#endif
