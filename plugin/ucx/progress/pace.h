/* Every time constant of the progress engine. They tune speed: any positive values are correct. */
#ifndef ORIEL_UCX_PROGRESS_PACE_H
#define ORIEL_UCX_PROGRESS_PACE_H

#include "base/util.h"

/* The agent dozes for a nap at first, and for twice as long each time up to a tick. */
#define ORIEL_NAP (250 * ORIEL_MICROSECOND)
#define ORIEL_TICK (2 * ORIEL_MILLISECOND)
/* How long it dozes if a source will not be armed yet. */
#define ORIEL_BLINK (10 * ORIEL_MICROSECOND)
/* Work this close together is a burst, after which the agent stays awake for about as long as
 * being woken takes. */
#define ORIEL_AGENT_BURST (150 * ORIEL_MICROSECOND)
#define ORIEL_AGENT_LINGER (40 * ORIEL_MICROSECOND)

/* The age of a heartbeat: up to which a neighbour rings no doorbell; up to which the agent, which
 * took some time to wake, believes that a poller is there; and up to which it expects one back. */
#define ORIEL_BEAT_FRESH (20 * ORIEL_MICROSECOND)
#define ORIEL_BEAT_RECENT (60 * ORIEL_MICROSECOND)
#define ORIEL_BEAT_STALE (2 * ORIEL_MILLISECOND)
/* Up to this age a neighbour is offered half of a copy. It does not beat while it copies. */
#define ORIEL_BEAT_IDLE (200 * ORIEL_MICROSECOND)

/* How long a poller goes on with quick polls alone. A waiter's is well over a round trip: through
 * shared memory, or over TCP. */
#define ORIEL_PATIENCE_NEAR (4 * ORIEL_MICROSECOND)
#define ORIEL_PATIENCE_FAR (80 * ORIEL_MICROSECOND)
#define ORIEL_PATIENCE_VISITOR (100 * ORIEL_MICROSECOND)

/* For how long the host's hook awaits the next request of a burst, and for how many such gaps it
 * stays in all. */
#define ORIEL_HOOK_GAP_NEAR (2 * ORIEL_MICROSECOND)
#define ORIEL_HOOK_GAP_FAR (30 * ORIEL_MICROSECOND)
enum { ORIEL_HOOK_STAY = 12 };

/* A waiter yields after this long. A yield that takes longer than the second let another run. */
#define ORIEL_YIELD_AFTER (20 * ORIEL_MICROSECOND)
#define ORIEL_YIELD_CROWDED (5 * ORIEL_MICROSECOND)

/* Reading the clock is too slow for every poll. */
enum { ORIEL_POLLS_PER_BEAT = 32 };

#endif
