/* Pollers: the application's threads, while they carry out duties. A visitor polls once and leaves,
 * as the host's hook and MPI_Win_sync do. A waiter stays until what it waits for has happened.
 *
 * Each keeps up the heartbeat, by which the agent and neighbours leave work to it. In return it
 * polls every lent source on each call, and all other duties after a bounded while. */
#ifndef ORIEL_UCX_PROGRESS_WAIT_H
#define ORIEL_UCX_PROGRESS_WAIT_H

#include "progress/engine.h"

/* Neither blocks, and both return how much was done. The second, for the host's hook, stays for
 * some microseconds while requests keep coming. */
int oriel_visit(void);
int oriel_visit_for_host(void);
/* A visit by a test that the application repeats, which is as impatient as a waiter. */
void oriel_visit_to_test(void);

/* One call's waiting. Start with `call` and `subject`, which may be NULL, and the rest zero. */
typedef struct oriel_wait {
    const char *call;
    const void *subject;
    unsigned spins;
    int64_t since, checked, reported;
} oriel_wait_t;

/* One turn of a wait for `what` of `rank`, or of no one rank if that is -1. It carries out duties,
 * drives the host, and yields once the wait has lasted. */
void oriel_wait_step(oriel_wait_t *wait, const char *what, int rank);
/* The same for a caller that holds the engine's lock, and gets it back. */
void oriel_wait_step_locked(oriel_wait_t *wait, const char *what, int rank);

/* `explain` is told of each wait that has lasted another ORIEL_STALL_SECONDS. */
typedef void oriel_stall_fn(const oriel_wait_t *wait, const char *what, int rank, int64_t waited);
void oriel_wait_on_stall(oriel_stall_fn *explain);

/* Whether a process with this heartbeat seems to have a poller. Only a hint. */
bool oriel_heartbeat_is_fresh(const _Atomic(int64_t) *heartbeat, int64_t now);

#endif
