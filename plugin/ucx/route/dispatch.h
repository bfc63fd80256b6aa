/* Takes each message that arrives to its window. All under the engine's lock. */
#ifndef ORIEL_UCX_ROUTE_DISPATCH_H
#define ORIEL_UCX_ROUTE_DISPATCH_H

#include "state/window.h"

void oriel_dispatch(const char *message, int64_t length);

/* A rank that leaves the making of a window first may send at once. So between these two calls,
 * messages for unknown windows are kept. The second begins to serve `win`, unless that is NULL. */
void oriel_dispatch_expect(void);
void oriel_dispatch_open(oriel_dev_win_t *win);

void oriel_dispatch_close(oriel_dev_win_t *win);

#endif
