/* The GPU build links with --wrap, which sends a program's calls of a function to a wrapper. */
#ifndef CONFORMANCE_WRAP_H
#define CONFORMANCE_WRAP_H

#include "check.h"

/* Begins the definition of a wrapper. Sources.cmake finds these at the start of a line. */
#define WRAP(type, name, ...)                                                                      \
    __typeof__(name) __real_##name, __wrap_##name;                                                 \
    type __wrap_##name(__VA_ARGS__)

/* The function itself, inside its wrapper. */
#define REAL(name) __real_##name

/* Brings each of a window's mirrors and its original up to date with the other. */
void window_exchange(MPI_Win win);

#endif
