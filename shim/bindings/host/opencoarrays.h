/* Recognises the dynamic window of OpenCoarrays, which accesses memory that it never attached. */
#ifndef ORIEL_BINDINGS_OPENCOARRAYS_H
#define ORIEL_BINDINGS_OPENCOARRAYS_H

#include "abi.h"

/* Must see each window that a thread makes, in order. Gives whether this is the one. */
bool oriel_opencoarrays_note_window(MPI_Comm comm, int flavor, const oriel_win_params_t *params);

#endif
