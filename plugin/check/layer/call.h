/* A thread's way into MPI and out again. */
#ifndef ORIEL_CHECK_LAYER_CALL_H
#define ORIEL_CHECK_LAYER_CALL_H

#include "base/thread.h"

/* For the outermost call, while oriel_thread.depth is 1. `caller` may be NULL. `may_wait` is as
 * in oriel_call_form_t. */
void oriel_call_begin(const char *routine, const void *caller, bool may_wait);
void oriel_call_end(void);

/* An entry of the layer is most often inside a call that calls/ has seen begin. If not, as for the
 * Fortran forms of notified access, it counts as the call `routine`. */
#define ORIEL_ENTER(routine)                                                                       \
    __attribute__((cleanup(oriel_entry_end))) const bool is_outermost = oriel_entry_begin(routine)

bool oriel_entry_begin(const char *routine);
void oriel_entry_end(const bool *is_outermost);

#endif
