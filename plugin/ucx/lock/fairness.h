/* How long a waiter may keep newcomers out of a lock whose holders overlap.
 *
 * It cannot keep them out until it gets in: a holder may be waiting for one of them, which is legal
 * as long as no conflicting lock is held. Nor can it always let them in, or it would starve. So it
 * closes the lock for a limited time. If the holders have not left by then, it opens the lock until
 * all of them have, and then closes it again for twice as long as that took. One holder that stays
 * for an hour thus costs the newcomers a millisecond, once. */
#ifndef ORIEL_UCX_LOCK_FAIRNESS_H
#define ORIEL_UCX_LOCK_FAIRNESS_H

#include "base/util.h"

/* All zeros is a waiter that has not closed the lock yet. */
typedef struct oriel_fairness {
    int64_t span;  /* of the last attempt */
    int64_t since; /* when the lock was last closed or opened */
    int64_t drain; /* how long the holders stayed after it was opened; -1 until they have left */
} oriel_fairness_t;

#define ORIEL_FAIRNESS_LEAST ORIEL_MILLISECOND
/* One slow holder proves little about the next, so an attempt outgrows the last by a bound. */
#define ORIEL_FAIRNESS_STEP (500 * ORIEL_MILLISECOND)

static inline void oriel_fairness_opened(oriel_fairness_t *fairness)
{
    fairness->since = oriel_now();
    fairness->drain = -1;
}

/* For when those who held the lock as it was opened have left. Newcomers get as much time as they
 * have just lost. */
static inline bool oriel_fairness_may_close(oriel_fairness_t *fairness)
{
    int64_t open_for = oriel_now() - fairness->since;
    if (fairness->drain < 0)
        fairness->drain = open_for;
    return open_for >= fairness->span;
}

/* Each attempt is twice as long as the last at least, so one soon outlasts any bounded stay. */
static inline void oriel_fairness_closed(oriel_fairness_t *fairness)
{
    int64_t last = fairness->span;
    int64_t estimate = oriel_min(2 * fairness->drain, 4 * last + ORIEL_FAIRNESS_STEP);
    fairness->span = ORIEL_FAIRNESS_LEAST + oriel_max(estimate, 2 * last);
    fairness->since = oriel_now();
}

static inline bool oriel_fairness_must_open(const oriel_fairness_t *fairness)
{
    return oriel_now() - fairness->since > fairness->span;
}

#endif
