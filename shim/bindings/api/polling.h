/* What the calls that a program may poll with do besides: they drive the host, and those that poll
 * this rank's own window also serve the other ranks, for whose operations it is waiting. */
#ifndef ORIEL_BINDINGS_POLLING_H
#define ORIEL_BINDINGS_POLLING_H

#include "host/progress.h"
#include "host/runtime.h"
#include "object/raise.h"

/* One place in its own windows that a thread has read, to see whether it comes back there. */
typedef struct oriel_watch {
    uintptr_t place;
    uint16_t reads, limit; /* of other places since, and how many make it watch the latest */
} oriel_watch_t;

extern ORIEL_HIDDEN ORIEL_PER_THREAD oriel_watch_t oriel_watch;

/* For a read of this rank's own window: whether it seems to be one turn of a polling loop. Serving
 * may take a system call, which a program that works through its data should not pay for each read.
 *
 * This is Brent's search for a cycle. The limit doubles until it spans a loop over several flags,
 * which is then reported once in each round. */
ORIEL_INLINE bool oriel_poll_is_repeated(const oriel_win_t *win, MPI_Aint disp)
{
    enum { LIMIT_MAX = 1023 };
    oriel_watch_t *watch = &oriel_watch;
    uintptr_t place = ((uintptr_t)win << 16) + (uintptr_t)disp;
    if (place == watch->place) {
        watch->limit = watch->reads;
        watch->reads = 0;
        return true;
    }
    if (watch->reads++ >= watch->limit)
        *watch = (oriel_watch_t){place, 0, (2 * watch->limit + 1) & LIMIT_MAX};
    return false;
}

/* The call that ends this turn of the loop drives the host, with that patience. */
ORIEL_INLINE void oriel_poll_own_window(oriel_patience_t patience)
{
    oriel_pace.is_waiting = patience == ORIEL_PATIENCE_WAITING;
    oriel_device.MPID_Progress_once();
}

static ORIEL_COLD int oriel_poll_now(const char *call, oriel_win_t *win, oriel_status_t status,
                                     oriel_patience_t patience)
{
    if (status != ORIEL_OK)
        return oriel_raise_status(call, win, status);
    oriel_progress_prepare(win->members);
    oriel_progress_poll(patience);
    return MPI_SUCCESS;
}

/* A program may poll with nothing but these calls, so they drive the host now and then. */
ORIEL_INLINE int oriel_finish_polling(const char *call, oriel_win_t *win, oriel_status_t status,
                                      oriel_patience_t patience)
{
    if (ORIEL_UNLIKELY(status != ORIEL_OK) || oriel_progress_is_due())
        return oriel_poll_now(call, win, status, patience);
    return MPI_SUCCESS;
}

#endif
