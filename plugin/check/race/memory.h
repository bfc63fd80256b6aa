/* The memory of this process that operations can reach: its part of each window, and the buffers of
 * its own pending operations. Every touch of it is entered here. Needs the race lock. */
#ifndef ORIEL_CHECK_RACE_MEMORY_H
#define ORIEL_CHECK_RACE_MEMORY_H

#include "base/spans.h"
#include "race/history.h"

#include <sys/queue.h>

enum { ORIEL_WINDOW_NAME_BYTES = 128, ORIEL_NO_PUT_OF_POST = 2 };

/* A window, as its target sees it. */
typedef struct oriel_exposure {
    LIST_ENTRY(oriel_exposure) link;
    uint64_t id;  /* the same on all its ranks, and never 0 */
    int64_t base; /* 0 if it is dynamic */
    bool is_dynamic;
    oriel_touch_t made_by;
    char name[ORIEL_WINDOW_NAME_BYTES + 1];
    /* Each of these has no window while there is none. */
    oriel_touch_t last_store; /* since the last synchronization */
    /* The calls that have asserted MPI_MODE_NOPUT: an even fence, an odd one, and a post. */
    oriel_touch_t no_puts[3];
} oriel_exposure_t;

typedef struct oriel_region {
    oriel_span_t span;
    oriel_exposure_t *exposure;
} oriel_region_t;

void oriel_exposure_add(oriel_exposure_t *exposure);
void oriel_exposure_remove(oriel_exposure_t *exposure);
oriel_exposure_t *oriel_exposure_find(uint64_t id);
oriel_exposure_t *oriel_exposure_at(int64_t address);

/* The region is the caller's, who has set its bounds. */
void oriel_region_add(oriel_region_t *region);
void oriel_region_remove(oriel_region_t *region);
/* The window's shortest region that starts at `base`, or NULL. */
oriel_region_t *oriel_region_find(const oriel_exposure_t *exposure, int64_t base);

/* The snapshot for an operation that this thread begins now. Its later touches come after that. */
uint64_t oriel_memory_begin_operation(void);

/* An operation of any rank's has touched a window here, or a lock's epoch has ended. */
void oriel_memory_enter_operation(const oriel_touch_t *touch, uint64_t snapshot);

/* This thread touches memory now. `touch` needs only its rows, site, role and kind of access.
 * Returns its snapshot if it lies in a window, and otherwise 0. */
uint64_t oriel_memory_enter_own(oriel_touch_t *touch);

/* A buffer that a pending operation has borrowed. */
typedef struct oriel_loan {
    struct oriel_loan *next;
    oriel_span_t span;
    oriel_entry_t *entry;
    uint64_t digest; /* of its contents, or 0 */
} oriel_loan_t;

/* Adds a loan to the list at `loans`. With `is_readable`, a change of its contents is noticed. */
void oriel_loan_begin(const oriel_touch_t *touch, uint64_t snapshot, bool is_readable,
                      oriel_loan_t **loans);
void oriel_loans_end(oriel_loan_t *loans, oriel_moment_t done);

/* Whether a window or a loan overlaps [low, high). */
bool oriel_memory_matters(int64_t low, int64_t high);

/* Whether an operation has ever reached the page of this address. It needs no lock. */
bool oriel_memory_is_hot(int64_t address);

/* Visits them all. */
void oriel_memory_visit(oriel_span_fn *visit, void *context);

/* Set when one is added, for the watch to clear. Any thread may read it without the lock. */
extern ORIEL_HIDDEN bool oriel_memory_has_grown;

#endif
