/* Tells an origin's threads apart, so that a target's refusal reaches the one that earned it.
 * Threads are numbered as they come, and the 33rd shares the first's number. */
#ifndef ORIEL_UCX_ROUTE_ISSUER_H
#define ORIEL_UCX_ROUTE_ISSUER_H

#include "state/window.h"

/* Added to a thread's number for an operation whose own call waits for the verdict. */
enum { ORIEL_ISSUER_WAITING = 32 };

int oriel_thread_number(void);

/* Only a dynamic window has operations that pass the origin's check and fail the target's. */
ORIEL_INLINE int oriel_issuer_in(const oriel_dev_win_t *win)
{
    return win->flavor == ORIEL_DYNAMIC ? oriel_thread_number() : 0;
}

#endif
