/* From a failure to an error code and a handler. Whoever detects a failure describes it once; the
 * functions that raise it add the call and the window, and return the code for the caller. */
#ifndef ORIEL_BINDINGS_RAISE_H
#define ORIEL_BINDINGS_RAISE_H

#include "host/refusal.h"
#include "window.h"

ORIEL_COLD int oriel_refuse_rank(const oriel_win_t *win, int rank);

/* Raises the failure last described on `win`, or with no window on the process's own
 * communicators. */
ORIEL_COLD int oriel_raise(const char *call, oriel_win_t *win, int class);
ORIEL_COLD int oriel_raise_status(const char *call, oriel_win_t *win, oriel_status_t status);
ORIEL_COLD int oriel_raise_on_comm(const char *call, MPI_Comm comm, int class);
ORIEL_COLD int oriel_raise_bad_win(const char *call, MPI_Win handle);
/* The same for a code of the application's or the host's, which is passed on as it is. */
ORIEL_COLD int oriel_raise_code(const char *call, oriel_win_t *win, int code);
ORIEL_COLD int oriel_raise_class_and_code(const char *call, oriel_win_t *win, int class, int code);

ORIEL_INLINE int oriel_finish(const char *call, oriel_win_t *win, oriel_status_t status)
{
    return ORIEL_LIKELY(status == ORIEL_OK) ? MPI_SUCCESS : oriel_raise_status(call, win, status);
}

#endif
