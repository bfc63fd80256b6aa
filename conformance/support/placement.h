/* How a program tells the GPU build of the suite about its windows' memory. In that build the CPU
 * works on a copy of each window, as gpu/wrap_windows.c explains. Here these calls do nothing. */
#ifndef CONFORMANCE_PLACEMENT_H
#define CONFORMANCE_PLACEMENT_H

#include "window.h"

/* Between these two, the memory has one place, however it is attached and detached. */
void placement_begin(void *memory, size_t bytes, window_kind_t kind);
void placement_end(void *memory);

/* Goes before a load that no synchronization call precedes, as when a window is polled. */
void placement_refresh(const window_t *w);

#endif
