/* A window that the device has declined: the ranks agree to leave it to the host, which makes and
 * frees it. api/forward.h passes on the calls between. */
#ifndef ORIEL_BINDINGS_DECLINED_H
#define ORIEL_BINDINGS_DECLINED_H

#include "window.h"

/* Collective, after the device has declined and given its reason. Returns MPI_SUCCESS on all ranks
 * if all may leave the window to the host, and one rank then says so, once. Otherwise describes the
 * failure and returns its class. */
int oriel_declined_agree(const char *call, MPI_Comm comm, const oriel_win_params_t *params);

/* Collective. Has the host make the window that `win` describes, over `win->base` or at an address
 * that it stores there. Returns the host's code, which the host has raised on `comm`. */
int oriel_declined_create(oriel_win_t *win, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm);

/* Collective. Returns the host's code, which has not been raised. */
int oriel_declined_free(oriel_win_t *win);

/* Raises a code that the host's window has returned, unless it is MPI_SUCCESS. */
int oriel_declined_finish(const char *call, oriel_win_t *win, int code);

#endif
