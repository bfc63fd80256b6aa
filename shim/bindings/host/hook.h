/* The progress hook: a rank that waits inside the host serves the device from the host's own loop.
 * No call of the program's changes its form, so every routine and every language is covered. */
#ifndef ORIEL_BINDINGS_HOOK_H
#define ORIEL_BINDINGS_HOOK_H

#include <stdbool.h>

/* One thread at a time calls these two. Each does nothing if it has been done. */
void oriel_hook_start(void);
void oriel_hook_stop(void);

/* After a stop, whether the host has yet to call the hook for the last time. */
bool oriel_hook_is_lingering(void);

/* Whether the hook is running, and is of a kind that may call MPI. Only such a hook does the duty.
 */
bool oriel_hook_may_call_mpi(void);

/* Gives the hook one more thing to do, until it is set to NULL. A duty never blocks, and returns
 * how much it did. */
typedef int oriel_duty_fn(void);
void oriel_hook_set_duty(oriel_duty_fn *duty);

#endif
