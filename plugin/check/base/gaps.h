/* What this process has left unchecked, for the summary. */
#ifndef ORIEL_CHECK_BASE_GAPS_H
#define ORIEL_CHECK_BASE_GAPS_H

#include <stdint.h>

typedef enum oriel_gap {
    ORIEL_GAP_WATCH_IS_OFF,
    ORIEL_GAP_CANNOT_WATCH,
    ORIEL_GAP_HIDDEN_CALLS, /* the watch has stopped for system calls that it cannot see */
    ORIEL_GAP_SAMPLED,
    ORIEL_GAP_UNWATCHABLE_MEMORY,
    ORIEL_GAP_FORGOTTEN,
    ORIEL_GAP_TOO_MANY_PENDING,
    ORIEL_GAP_OTHER_JOB,
    ORIEL_GAP_TOO_MANY_FINDINGS,
    ORIEL_GAP_COUNT
} oriel_gap_t;

extern uint64_t oriel_gaps; /* a bit for each */

static inline void oriel_gap_note(oriel_gap_t gap)
{
    if ((__atomic_load_n(&oriel_gaps, __ATOMIC_RELAXED) >> gap & 1) == 0)
        __atomic_or_fetch(&oriel_gaps, UINT64_C(1) << gap, __ATOMIC_RELAXED);
}

/* A word for JSON, and a sentence. */
const char *oriel_gap_name(oriel_gap_t gap);
const char *oriel_gap_text(oriel_gap_t gap);

#endif
