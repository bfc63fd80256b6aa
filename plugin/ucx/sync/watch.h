/* Requests that complete when a notification counter of this rank's has reached a value. Nothing
 * tells of a neighbour's increment, so pollers look. These take the engine's lock themselves. */
#ifndef ORIEL_UCX_SYNC_WATCH_H
#define ORIEL_UCX_SYNC_WATCH_H

#include "win/window.h"

oriel_dev_request_t *oriel_watch_start(const oriel_dev_win_t *win, const oriel_counter_t *cell,
                                       int64_t due);

/* Completes the requests for which `value`, which the cell has held, is enough. */
void oriel_watches_note(const oriel_counter_t *cell, int64_t value);

/* Completes all of a window's, before its counters go; or with NULL, those of every window. */
void oriel_watches_end(const oriel_dev_win_t *win);

#endif
