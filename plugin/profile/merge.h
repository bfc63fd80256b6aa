/* Adds up every rank's figures at rank 0. */
#ifndef ORIEL_PROFILE_MERGE_H
#define ORIEL_PROFILE_MERGE_H

#include "report.h"

enum {
    ORIEL_MERGE_TARGETS = 64,          /* a rank tells of its busiest targets only */
    ORIEL_MERGE_ROUND_BYTES = 4 << 20, /* what one allgather may deliver */
};

/* One process's figures, with times in nanoseconds. */
typedef struct oriel_figures {
    uint64_t identity, run_time;
    const oriel_tally_t *unattached; /* the calls that belong to no window */
    const oriel_ledger_t *ledger;
    const oriel_targets_t *targets;
    const oriel_declined_t *declined;
} oriel_figures_t;

/* One finished allgather over `comm`. */
typedef void oriel_gather_fn(const oriel_comm_t *comm, const void *mine, void *all, size_t bytes);

/* Collective. Fills in rank 0's `report`, which must be zeroed, but for its advice. Returns false
 * if this rank lacks the memory to take part; the job must then end, or the others would wait. */
bool oriel_merge(const oriel_comm_t *job, oriel_gather_fn *gather, const oriel_figures_t *mine,
                 oriel_report_t *report);

#endif
