/* Every time constant of the progress engine. They tune speed: any positive values are correct. */
#ifndef ORIEL_UCX_PROGRESS_TIMING_H
#define ORIEL_UCX_PROGRESS_TIMING_H

#include "base/util.h"

/* While the application polls, the progress thread sleeps this long at first, and twice as long
 * each time up to a tick. */
#define ORIEL_SLEEP_LEAST (250 * ORIEL_MICROSECOND)
#define ORIEL_TICK (2 * ORIEL_MILLISECOND)
/* How long it sleeps if a source cannot be armed yet. */
#define ORIEL_ARM_RETRY (10 * ORIEL_MICROSECOND)

/* Work this close together is a burst, after which the thread stays awake for about as long as
 * being woken takes. */
#define ORIEL_THREAD_BURST (150 * ORIEL_MICROSECOND)
#define ORIEL_THREAD_LINGER (40 * ORIEL_MICROSECOND)

/* Up to this age of a heartbeat, a neighbour rings no doorbell. */
#define ORIEL_BEAT_FRESH (20 * ORIEL_MICROSECOND)
/* Up to this, the progress thread believes that somebody polls. A rank that computes no longer than
 * this between its calls loses more to the thread's wake-ups than its origins gain. */
#define ORIEL_BEAT_RECENT (400 * ORIEL_MICROSECOND)
/* Up to this, it expects the application to poll again. */
#define ORIEL_BEAT_STALE (2 * ORIEL_MILLISECOND)
/* Up to this, a neighbour is asked to do half of a copy. It has no heartbeat while it copies. */
#define ORIEL_BEAT_IDLE (200 * ORIEL_MICROSECOND)

/* How long a thread goes on with quick polls alone: in a wait, well over a round trip through
 * shared memory or over TCP, and otherwise the last. */
#define ORIEL_PATIENCE_SHM (4 * ORIEL_MICROSECOND)
#define ORIEL_PATIENCE_NETWORK (80 * ORIEL_MICROSECOND)
#define ORIEL_PATIENCE_CALL (100 * ORIEL_MICROSECOND)

/* For how long the host's hook awaits the next request of a burst, and for how many such gaps it
 * stays in all. */
#define ORIEL_HOOK_GAP_SHM (2 * ORIEL_MICROSECOND)
#define ORIEL_HOOK_GAP_NETWORK (30 * ORIEL_MICROSECOND)
enum { ORIEL_HOOK_STAY = 12 };

/* A wait yields after this long. A yield that takes longer than the second let another run. */
#define ORIEL_YIELD_AFTER (20 * ORIEL_MICROSECOND)
#define ORIEL_YIELD_CROWDED (5 * ORIEL_MICROSECOND)

/* Reading the clock is too slow for every poll. */
enum { ORIEL_POLLS_PER_BEAT = 32 };

#endif
