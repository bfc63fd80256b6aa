/* The rules of advice. To add one, write its function, and list it in rules.c and docs/report.md;
 * advice.c decides whether it is heard. */
#ifndef ORIEL_PROFILE_RULES_H
#define ORIEL_PROFILE_RULES_H

#include "report.h"

/* The windows that a rule is asked about. */
typedef struct oriel_subject {
    const oriel_report_t *report;
    const oriel_tally_t *tally;
    bool editable; /* the user can change the code that makes all of them */
} oriel_subject_t;

typedef struct oriel_rule {
    const char *id;
    /* Returns an estimate of the nanoseconds that its advice would save, summed over ranks, or 0.
     * Unless that is 0, it writes the advice to `text`, of ORIEL_ADVICE_BYTES. */
    double (*judge)(const oriel_subject_t *subject, char *text);
    unsigned kinds;  /* a bit for each kind of window that it is for; none means all */
    bool needs_edit; /* no setting or option can follow the advice */
    bool whole_job;  /* it makes no sense for one row */
} oriel_rule_t;

extern const oriel_rule_t oriel_rules[];
extern const size_t oriel_rule_count;

#endif
