/* What a rank does for the locks of others: it takes its own lock for origins that cannot reach it,
 * and as a node's leader it runs the switch of the global lock. All under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_LOCK_SERVICE_H
#define ORIEL_UCX_ROUTE_LOCK_SERVICE_H

#include "state/window.h"

/* Registers the duty of looking after those who wait. */
void oriel_lock_service_init(void);

/* Once the window has its group, and when it is freed. */
void oriel_lock_service_open(oriel_dev_win_t *win);
void oriel_lock_service_close(oriel_dev_win_t *win);

/* Grants `origin` this rank's lock, now or when it is free. */
void oriel_lock_service_request(oriel_dev_win_t *win, int origin, oriel_lock_kind_t kind);
/* False if no origin has such a hold. */
bool oriel_lock_service_release(oriel_dev_win_t *win, oriel_hold_t hold);

/* Takes a message of the switch. False for one that no rank would send. */
bool oriel_lock_service_switch(oriel_dev_win_t *win, int rank, oriel_switch_op_t op, int64_t value);

#endif
