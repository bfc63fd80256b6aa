/* The end of a call that a program may poll with. */
#ifndef ORIEL_BINDINGS_POLLING_H
#define ORIEL_BINDINGS_POLLING_H

#include "host/progress.h"
#include "object/raise.h"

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
