/* How application threads drive the engine: one poll in passing, as in the host's hook and in
 * MPI_Win_sync, or a wait that polls until something has happened.
 *
 * A thread that polls keeps a heartbeat in shared memory, by which the progress thread and
 * neighbours know to leave work to it. In return it polls every unarmed source on each call, and
 * all other callbacks after a bounded while. */
#ifndef ORIEL_UCX_PROGRESS_WAIT_H
#define ORIEL_UCX_PROGRESS_WAIT_H

#include "progress/engine.h"

/* Neither blocks, and both return how much was done. The second, for the host's hook, stays for
 * some microseconds while requests keep coming. */
int oriel_progress(void);
int oriel_progress_for_host(void);
/* For a test that the application repeats. It polls every callback as often as a wait would. */
void oriel_progress_for_test(void);

/* One call's waiting. Start with `call` and `subject`, which may be NULL, and the rest zero. */
typedef struct oriel_wait {
    const char *call;
    const void *subject;
    unsigned spins;
    int64_t since, checked, reported;
} oriel_wait_t;

/* One turn of a wait for `what` of `rank`, or of no one rank if that is -1. It polls the engine,
 * drives the host, and yields once the wait has lasted. */
void oriel_wait_step(oriel_wait_t *wait, const char *what, int rank);
/* The same for a caller that holds the engine's lock, and gets it back. */
void oriel_wait_step_locked(oriel_wait_t *wait, const char *what, int rank);

/* `explain` is told of each wait that has lasted another ORIEL_STALL_SECONDS. */
typedef void oriel_stall_fn(const oriel_wait_t *wait, const char *what, int rank, int64_t waited);
void oriel_wait_on_stall(oriel_stall_fn *explain);

/* Whether a process with this heartbeat seems to be polling. Only a hint. */
bool oriel_heartbeat_is_fresh(const _Atomic(int64_t) *heartbeat, int64_t now);

#endif
