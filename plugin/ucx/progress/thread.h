/* The progress thread, which runs the engine while the application computes. It never calls MPI. */
#ifndef ORIEL_UCX_PROGRESS_THREAD_H
#define ORIEL_UCX_PROGRESS_THREAD_H

#include "progress/engine.h"

#include <oriel/device.h>

/* Under the engine's lock. Does nothing if the thread runs or is switched off. */
oriel_status_t oriel_progress_thread_start(void);

/* For good. Windows may be used inside MPI_Finalize and in the program's exit handlers, so this
 * comes after both, but before UCX's destructors. */
void oriel_progress_thread_stop(void);

/* How the thread's loop sleeps. A test gives it a simulated clock here. */
typedef struct oriel_sleeper {
    /* Blocks as planned or until woken, and returns a bit for each readable source. */
    unsigned (*sleep)(const oriel_sleep_t *plan);
    atomic_bool must_stop;
} oriel_sleeper_t;

/* The thread's loop. It returns once it is woken and finds `must_stop`. */
void oriel_progress_loop(oriel_sleeper_t *sleeper);

#endif
