/* MPICH 4.0's MPI_Finalize can hang over TCP: a rank that has closed its connections stops
 * answering, and one that was still in the host's progress loop then waits for it for ever. So on
 * that host, ranks that can meet in the device do so first, with the host left alone. */
#ifndef ORIEL_BINDINGS_FINALIZE_BARRIER_H
#define ORIEL_BINDINGS_FINALIZE_BARRIER_H

#include "abi.h"

/* Notes a window over `ranks` processes. One over the whole job tells each that all have a device.
 */
void oriel_finalize_barrier_note_window(MPI_Comm comm, int ranks);

/* The last thing before the host's MPI_Finalize. */
void oriel_finalize_barrier(void);

#endif
