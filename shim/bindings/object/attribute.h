/* Keyvals and attributes of windows, in C and Fortran. */
#ifndef ORIEL_BINDINGS_ATTRIBUTE_H
#define ORIEL_BINDINGS_ATTRIBUTE_H

#include "window.h"

typedef enum oriel_language { ORIEL_LANGUAGE_C, ORIEL_LANGUAGE_FORTRAN } oriel_language_t;

typedef void oriel_fortran_delete_fn(oriel_fint_t *win, oriel_fint_t *key, MPI_Aint *value,
                                     MPI_Aint *state, oriel_fint_t *code);

/* A window is never copied, so a keyval needs no copy function. One of these two is set, if any. */
typedef struct oriel_deleter {
    MPI_Win_delete_attr_function *c;
    oriel_fortran_delete_fn *fortran;
    MPI_Aint state;
} oriel_deleter_t;

bool oriel_keyval_is_for_windows(int key);

/* These are the MPI routines, errors and all. In C a value is an address, as an integer. */
int oriel_keyval_create(oriel_deleter_t deleter, int *key);
int oriel_keyval_free(int *key);
int oriel_attribute_delete(MPI_Win handle, int key);
int oriel_attribute_set(MPI_Win handle, int key, MPI_Aint value, oriel_language_t language);
int oriel_attribute_get(MPI_Win handle, int key, oriel_language_t language, void *value, int *flag);

/* Runs the delete callbacks, newest first. Stops at one that fails, and raises its code. */
int oriel_attributes_delete_all(const char *call, oriel_win_t *win);

#endif
