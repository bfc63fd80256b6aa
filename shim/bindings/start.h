/* What the front calls once, before any routine of the bindings. */
#ifndef ORIEL_BINDINGS_START_H
#define ORIEL_BINDINGS_START_H

/* `host` is the MPI library's handle from dlopen, and `devices` the directory of bundled devices.
 * MPI need not be initialised. */
typedef void oriel_start_fn(void *host, const char *devices);

#endif
