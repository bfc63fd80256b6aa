/* Error handlers of windows. A handle is that of a host's communicator handler that does nothing;
 * the function and the count of references are kept here. */
#ifndef ORIEL_BINDINGS_ERRHANDLER_H
#define ORIEL_BINDINGS_ERRHANDLER_H

#include "window.h"

typedef void oriel_fortran_errhandler_fn(oriel_fint_t *win, oriel_fint_t *code);
typedef void oriel_extended_errhandler_fn(MPI_Win handle, int code, void *state);

/* One of the three functions is set. The rest belongs to the third, which is MPICH's extension. */
typedef struct oriel_callback {
    MPI_Win_errhandler_function *c;
    oriel_fortran_errhandler_fn *fortran;
    oriel_extended_errhandler_fn *extended;
    void (*destructor)(void *state);
    void *state;
} oriel_callback_t;

/* These two describe a failure, and return its class. */
int oriel_errhandler_create(oriel_callback_t callback, MPI_Errhandler *handle);
int oriel_errhandler_set(oriel_win_t *win, MPI_Errhandler errhandler);

/* Gives the application a reference. */
MPI_Errhandler oriel_errhandler_get(oriel_win_t *win);

typedef enum oriel_release {
    ORIEL_RELEASE_DONE,
    ORIEL_RELEASE_FOREIGN, /* the reference is one that the host gave */
    ORIEL_RELEASE_STALE    /* the application has none left */
} oriel_release_t;

oriel_release_t oriel_errhandler_release(MPI_Errhandler handle);

bool oriel_errhandler_is_fatal(oriel_win_t *win);

/* Calls the application's handler, if the window has one. */
void oriel_errhandler_invoke(oriel_win_t *win, int code);

/* Drops the reference of a window that is being freed. */
void oriel_errhandler_detach(oriel_win_t *win);

#endif
