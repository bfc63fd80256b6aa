/* A plain window on any communicator, for programs whose subject is not the window itself. It needs
 * neither MPI_COMM_WORLD nor check_run. */
#ifndef CONFORMANCE_LONG_WINDOW_H
#define CONFORMANCE_LONG_WINDOW_H

#include "check.h"

/* Collective. An allocated window of `count` zeroed longs on each rank, served by Oriel. */
MPI_Win window_of_longs(MPI_Comm comm, int count, long **cells);

/* Collective. Each rank adds to the next one's first long, and checks what it was given. */
void require_working(MPI_Win win, MPI_Comm comm);

#endif
