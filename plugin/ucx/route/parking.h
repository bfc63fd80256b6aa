/* A target takes its own lock for origins that cannot reach it. A request that must wait is parked,
 * with the batches behind it. All under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_PARKING_H
#define ORIEL_UCX_ROUTE_PARKING_H

#include "state/window.h"

/* Registers the duty of granting what is parked. */
void oriel_parking_init(void);

/* Serves a whole batch, now or once its origin has the lock. */
void oriel_parking_admit(oriel_dev_win_t *win, const char *batch, int64_t length);

/* Drops what is parked for a window that is being freed. */
void oriel_parking_clear(oriel_dev_win_t *win);

#endif
