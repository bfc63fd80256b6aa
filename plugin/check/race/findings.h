/* What this process has found and not yet reported. A pair of sites is queued once. */
#ifndef ORIEL_CHECK_RACE_FINDINGS_H
#define ORIEL_CHECK_RACE_FINDINGS_H

#include "race/touch.h"

typedef enum oriel_fault {
    ORIEL_FAULT_RACE,
    ORIEL_FAULT_CHANGED_BUFFER, /* a race whose second touch was not seen */
    /* For these three the first touch is the call that asserts, and has no bytes. */
    ORIEL_FAULT_NOSTORE,
    ORIEL_FAULT_NOPUT,
    ORIEL_FAULT_NOPRECEDE,
    ORIEL_FAULT_NOCHECK,
    ORIEL_FAULT_NEVER_FREED /* the only touch is the call that made the window */
} oriel_fault_t;

typedef struct oriel_finding {
    oriel_fault_t fault;
    oriel_touch_t touches[2];
    int64_t low, high;          /* the bytes, in this process; none if they are equal */
    bool lacks_only_completion; /* one of them is known to have begun before the other */
} oriel_finding_t;

/* These two need the race lock. */
void oriel_findings_add(const oriel_finding_t *finding);
bool oriel_findings_take(oriel_finding_t *finding);

bool oriel_findings_are_queued(void);

#endif
