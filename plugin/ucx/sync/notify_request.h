/* Requests that complete when a notification counter of this rank's has reached a value. Nothing
 * tells of a neighbour's increment, so each poll looks. These take the engine's lock themselves. */
#ifndef ORIEL_UCX_SYNC_NOTIFY_REQUEST_H
#define ORIEL_UCX_SYNC_NOTIFY_REQUEST_H

#include "win/window.h"

oriel_dev_request_t *oriel_notify_request_start(const oriel_dev_win_t *win,
                                                const oriel_counter_t *counter, int64_t due);

/* Completes the requests for which `value`, which the counter has held, is enough. */
void oriel_notify_requests_complete(const oriel_counter_t *counter, int64_t value);

/* Completes all of a window's, before its counters go; or with NULL, those of every window. */
void oriel_notify_requests_end(const oriel_dev_win_t *win);

#endif
