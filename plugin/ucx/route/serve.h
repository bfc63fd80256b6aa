/* Takes each message that arrives to its window: the target's side of the message route. */
#ifndef ORIEL_UCX_ROUTE_SERVE_H
#define ORIEL_UCX_ROUTE_SERVE_H

#include "state/window.h"

/* A rank that leaves the allgather first may send at once. So between these two calls, messages
 * for unknown windows are kept. The second begins to serve `win`, unless that is NULL. */
void oriel_serve_expect(void);
void oriel_serve_open(oriel_dev_win_t *win);

/* The rest run under the progress lock. */
void oriel_serve_withdraw(oriel_dev_win_t *win);
bool oriel_serve_expects_strangers(void);
void oriel_serve(const char *message, int64_t length);
/* Grants the parked lock requests that can be, and returns how many. */
int oriel_serve_parked(void);
/* The windows being served, by id. */
const oriel_table_t *oriel_serve_windows(void);

#endif
