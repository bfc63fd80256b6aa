/* An access from inside the C library, as by memcpy, is the program's call of it. */
#ifndef ORIEL_CHECK_WATCH_LIBC_H
#define ORIEL_CHECK_WATCH_LIBC_H

#include <stdbool.h>
#include <stdint.h>

void oriel_libc_find(void);

/* The rest are safe in a signal handler. */
bool oriel_libc_holds(uintptr_t instruction);

/* Whether it is in memcpy or memmove. The other routines for strings load whole vectors, past the
 * bytes that they are asked about. */
bool oriel_libc_is_copying(uintptr_t instruction);

/* The call that led to this instruction, which the handler's thread has just faulted on. */
uintptr_t oriel_libc_caller(uintptr_t instruction);

#endif
