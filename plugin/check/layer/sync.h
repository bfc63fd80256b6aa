/* What the synchronization calls have in common. */
#ifndef ORIEL_CHECK_LAYER_SYNC_H
#define ORIEL_CHECK_LAYER_SYNC_H

#include "layer/window.h"

/* The window has been synchronized. Checks MPI_MODE_NOSTORE, if `mode` has it. */
void oriel_sync_note(oriel_window_t *window, int mode);

/* For a collective call of the window's that none leaves before all have come: completes the
 * operations and releases before the device's call, and acquires after it. */
oriel_cell_t oriel_meeting_begin(oriel_window_t *window);
void oriel_meeting_end(oriel_window_t *window, oriel_cell_t cell);

#endif
