/* The figures of a whole job, and the ways to present them. */
#ifndef ORIEL_PROFILE_REPORT_H
#define ORIEL_PROFILE_REPORT_H

#include "common/quote.h"
#include "ledger.h"
#include "targets.h"

#include <stdio.h>

enum {
    ORIEL_REPORT_VERSION = 1,
    ORIEL_REPORT_TARGETS = 16,
    ORIEL_REPORT_ADVICE = 12,
    ORIEL_ADVICE_BYTES = 400,
    ORIEL_REASON_BYTES = 1024
};

typedef struct oriel_advice {
    const char *id;
    const oriel_row_t *row; /* the windows that it is about, or NULL for the job */
    double saving;          /* an estimate, as a share of the run */
    char text[ORIEL_ADVICE_BYTES];
} oriel_advice_t;

/* The windows that the device declined, and that the host therefore served. */
typedef struct oriel_declined {
    uint64_t windows;                /* each is counted by its rank 0 */
    char reason[ORIEL_REASON_BYTES]; /* for the first */
} oriel_declined_t;

/* The busiest targets, in order. */
typedef struct oriel_busiest {
    oriel_target_t items[ORIEL_REPORT_TARGETS];
    size_t count;
} oriel_busiest_t;

/* Times are in nanoseconds, and summed over ranks unless a name says otherwise. */
typedef struct oriel_report {
    int ranks;
    uint64_t run_time, longest_run_time;
    double least_share, most_share; /* of a rank's own run time spent in RMA */
    int least_share_rank, most_share_rank;
    oriel_tally_t total;
    oriel_ledger_t ledger;           /* the row with most time first */
    oriel_busiest_t targets;         /* of all operations */
    oriel_busiest_t traffic_targets; /* of other ranks' operations */
    bool targets_partial;            /* the targets' figures are lower bounds */
    oriel_advice_t advice[ORIEL_REPORT_ADVICE];
    size_t advice_count;
    oriel_declined_t declined;
} oriel_report_t;

static inline double oriel_share(uint64_t part, uint64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

static inline double oriel_seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds * 1e-9;
}

/* Fills in the advice that the other figures support, the greatest saving first. */
void oriel_report_advise(oriel_report_t *report);

void oriel_report_write_text(const oriel_report_t *report, FILE *out);
void oriel_report_write_json(const oriel_report_t *report, FILE *out);

#endif
