/* The touches of this thread, among which some are polls.
 *
 * The unified memory model lets a rank wait for a flag by loading it, with MPI_Win_sync in the
 * loop. Coarray events do so. A short load just before or after an MPI_Win_sync is therefore a
 * *poll*: it does not race with a short accumulate under a lock, and comes after those that have
 * arrived. */
#ifndef ORIEL_CHECK_JOB_POLLS_H
#define ORIEL_CHECK_JOB_POLLS_H

#include "race/touch.h"

#include <internal/observer.h>

/* Each takes the race lock if it needs it. */

/* Receives the mail, and does what oriel_memory_enter_own does. Safe in a fault's handler. */
void oriel_polls_enter(oriel_touch_t *touch);

/* In MPI_Win_sync. Every accumulate to this rank's part of the window releases `cell`. */
void oriel_polls_note_sync(oriel_cell_t cell);

/* As any call begins. `may_wait` says that a loop which polls could have it in. */
void oriel_polls_note_call(bool may_wait);

#endif
