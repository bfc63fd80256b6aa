/* Error handlers of windows. A handle is that of a host's communicator handler that does nothing;
 * the function and the count of references are kept here. */
#ifndef ORIEL_BINDINGS_ERRHANDLER_H
#define ORIEL_BINDINGS_ERRHANDLER_H

#include "handles.h"

typedef void oriel_fortran_errhandler_fn(oriel_fint_t *win, oriel_fint_t *code);

int oriel_errhandler_create_fortran(oriel_fortran_errhandler_fn *function, MPI_Errhandler *handle);

bool oriel_errhandler_is_fatal(oriel_win_t *win);

/* Calls the application's handler, if the window has one. */
void oriel_errhandler_invoke(oriel_win_t *win, int code);

/* Drops the reference of a window that is being freed. */
void oriel_errhandler_detach(oriel_win_t *win);

#endif
