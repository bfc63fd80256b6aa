/* The order among ranks: cells in the shadow window, each of which holds a vector clock. See
 * oriel_observer_t. */
#ifndef ORIEL_CHECK_JOB_CELLS_H
#define ORIEL_CHECK_JOB_CELLS_H

#include <internal/observer.h>

/* Before the shadow window opens. */
void oriel_cells_start(void);

/* The first also sends the mail, so that a touch tends to arrive before any that it precedes. */
void oriel_cells_release(const oriel_cell_t *cells, int count);
void oriel_cells_acquire(const oriel_cell_t *cells, int count);

/* For a cell of this rank's. Safe in a signal handler. */
void oriel_cells_acquire_own(oriel_cell_t cell);

#endif
