/* What a rank does for the locks of others: it takes its own lock for origins that cannot reach it,
 * and as a node's leader it runs the switch of the global lock. All under the engine's lock. */
#ifndef ORIEL_UCX_SYNC_LOCK_SERVICE_H
#define ORIEL_UCX_SYNC_LOCK_SERVICE_H

#include "win/window.h"

typedef struct oriel_lock_service oriel_lock_service_t;

/* Registers the callback that looks after ranks which wait for a lock. */
void oriel_lock_service_init(void);

oriel_lock_service_t *oriel_lock_service_open(oriel_dev_win_t *win);
void oriel_lock_service_close(oriel_lock_service_t *service);

oriel_handler_fn oriel_lock_receive_request, oriel_lock_receive_switch;

/* False if no origin has such a hold. */
bool oriel_lock_service_release(oriel_lock_service_t *service, oriel_hold_t hold);

/* For a rank that cannot map its leader: it keeps a copy of the global lock in its own memory. */
void oriel_lock_service_join(oriel_lock_service_t *service);
/* Asks `leader`, which may be this rank, for a switch of the global lock. */
void oriel_lock_service_want(oriel_lock_service_t *service, int leader, oriel_lock_kind_t kind);

#endif
