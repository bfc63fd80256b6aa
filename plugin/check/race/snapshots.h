/* The clocks with which recent touches began. Many touches share one, and name it by a number that
 * is never 0. The oldest make way for new ones. Needs the race lock. */
#ifndef ORIEL_CHECK_RACE_SNAPSHOTS_H
#define ORIEL_CHECK_RACE_SNAPSHOTS_H

#include <stdint.h>

/* Starts one, for the caller to fill in. */
uint64_t oriel_snapshot_add(uint64_t **clock);

/* That of this thread's present. */
uint64_t oriel_snapshot_own(void);

/* NULL if it has made way. */
const uint64_t *oriel_snapshot_clock(uint64_t snapshot);

#endif
