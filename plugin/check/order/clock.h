/* Vector clocks. Each thread of the job has a slot, and a clock holds a time for every slot: the
 * latest that is known to come before the present. Threads beyond a rank's slots share them, which
 * can only add order. Every function is about the calling thread, and is safe in a signal handler.
 */
#ifndef ORIEL_CHECK_ORDER_CLOCK_H
#define ORIEL_CHECK_ORDER_CLOCK_H

#include "base/system.h"

#define ORIEL_NEVER UINT64_MAX

enum { ORIEL_MOST_RANKS = 1024 };

typedef struct oriel_moment {
    uint64_t time;
    int32_t slot;
} oriel_moment_t;

typedef struct oriel_clocks {
    int rank, ranks;
    int slots;    /* of the whole job; 0 before the start */
    size_t bytes; /* of one clock */
} oriel_clocks_t;

extern ORIEL_HIDDEN oriel_clocks_t oriel_clocks;

void oriel_clocks_start(int rank, int ranks);

static inline bool oriel_moment_precedes(oriel_moment_t moment, const uint64_t *clock)
{
    return moment.time <= clock[moment.slot];
}

/* The present, which no other thread has heard of yet. */
oriel_moment_t oriel_clock_now(void);

/* The same for a load or store. With `follows_operation` it starts a new present, as below. */
oriel_moment_t oriel_clock_access(bool follows_operation);

/* Starts a new present, which comes after all that the thread has begun. */
oriel_moment_t oriel_clock_tick(void);

/* The clock, for another thread to join. What this one does next is not in it. */
const uint64_t *oriel_clock_publish(void);

/* `other` may be changing meanwhile. */
void oriel_clock_join(const uint64_t *other);

const uint64_t *oriel_clock_read(void);

/* A word for the caller to keep a name of the clock in. It becomes 0 when the clock changes. */
uint64_t *oriel_clock_label(void);

/* Grows whenever the thread learns of, or ticks for, something that another might need to hear of.
 */
uint64_t oriel_clock_news(void);

/* Frees the clock of a thread that is ending. */
void oriel_clock_drop(void);

#endif
