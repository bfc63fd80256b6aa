/* Makes windows where that may fail. */
#ifndef CONFORMANCE_ATTEMPT_H
#define CONFORMANCE_ATTEMPT_H

#include "window.h"

enum { ATTEMPT_BYTES = 256 << 10 };

/* Collective: puts, adds to and gets the first ATTEMPT_BYTES of the next rank, and checks them. */
void check_bulk_transfers(window_t *w);

/* Collective, with errors returning. Tries a window of each flavor, and checks that it either works
 * or fails on every rank with a message. Returns how many failed. Those that allocate ask for
 * `bytes`. */
int attempt_each_flavor(MPI_Aint bytes);

#endif
