/* Takes each message that arrives to its window, and to the code for its kind. All under the
 * engine's lock. */
#ifndef ORIEL_UCX_API_DISPATCH_H
#define ORIEL_UCX_API_DISPATCH_H

#include "win/window.h"

void oriel_dispatch(const char *message, int64_t length);

/* A rank that leaves the making of a window first may send at once. So between these two calls,
 * messages for unknown windows are kept. The second begins to serve `win`, unless that is NULL. */
void oriel_dispatch_expect(void);
void oriel_dispatch_open(oriel_dev_win_t *win);

void oriel_dispatch_close(oriel_dev_win_t *win);

#endif
