/* Operations from their start to their completion. */
#ifndef ORIEL_CHECK_LAYER_PENDING_H
#define ORIEL_CHECK_LAYER_PENDING_H

#include "layer/window.h"

enum { ORIEL_MOST_FLAGS = 8, ORIEL_ALL_TARGETS = -1 };

/* The elements that an accumulate reaches. With `count` 0 there are too many to tell apart. */
typedef struct oriel_flags {
    int64_t address;
    int size, count;
} oriel_flags_t;

typedef struct oriel_operation {
    TAILQ_ENTRY(oriel_operation) link;
    uint64_t serial; /* 0 once it is no longer borrowing */
    oriel_window_t *window;
    int rank;
    oriel_letter_t *letters;
    oriel_loan_t *loans;
    bool has_result;    /* so it has reached its target by the time that it is complete here */
    bool fetches_flags; /* it is an accumulate that fetches */
    oriel_flags_t flags;
} oriel_operation_t;

/* Needs the race lock. Gives one that has its serial, window and rank; NULL if too many exist. */
oriel_operation_t *oriel_pending_add(oriel_window_t *window, int rank);

/* Needs the race lock. Sets some touch of an operation of the window's, if one is pending. */
bool oriel_pending_find_any(const oriel_window_t *window, oriel_touch_t *touch);

/* The cells that an accumulate releases, or that one which fetches acquires. Returns how many. */
int oriel_flags_cells(const oriel_window_t *window, int rank, oriel_flags_t flags, bool releases,
                      oriel_cell_t cells[ORIEL_MOST_FLAGS + 1]);

typedef enum oriel_completion {
    ORIEL_COMPLETE_LOCALLY,
    ORIEL_COMPLETE_FULLY,
    ORIEL_COMPLETE_AT_WAIT /* locally now, and at the target with its MPI_Win_wait */
} oriel_completion_t;

/* The serial of the latest operation. A flush does not cover what other threads begin after it. */
uint64_t oriel_pending_last(void);

/* Completes the operations on `rank`, or ORIEL_ALL_TARGETS, up to the serial `last`. A call that
 * closes an epoch does this before the device's call, since others may go on as soon as that has
 * begun. */
void oriel_pending_complete(oriel_window_t *window, int rank, oriel_completion_t completion,
                            uint64_t last);

/* After the device's call: acquires what the completed operations have fetched. */
void oriel_pending_settle(oriel_window_t *window);

/* A ticket is positive as a signed number. Redeeming it does both steps for one operation. */
uint64_t oriel_pending_ticket(const oriel_operation_t *operation);
void oriel_pending_redeem(uint64_t ticket);

#endif
