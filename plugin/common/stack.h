/* Stacks for the threads that Oriel starts. The C library takes the program's thread-local data out
 * of each new thread's stack, which may leave almost nothing of one that has the default size. */
#ifndef ORIEL_COMMON_STACK_H
#define ORIEL_COMMON_STACK_H

#include <stddef.h>

/* The size to ask for: 2 MiB more than all thread-local data. */
size_t oriel_stack_size(void);

/* UCX and PMIx start threads with the default size. The first call raises that default, if it is
 * too small, and returns what to pass to the second once the library has started. */
size_t oriel_stack_raise_default(void);
void oriel_stack_restore_default(size_t old);

#endif
