/* Decides which advice is given: only what would save a real share of the run, and only what the
 * user can act on. */
#include "rules.h"

#include <unistd.h>

static const double least_saving = 0.1; /* of the run */

/* A library is the user's own if its source is at hand. */
static bool is_editable(const oriel_site_t *site)
{
    return !site->in_library || access(site->file, W_OK) == 0;
}

/* Keeps the advice in order of saving; when there is too much, the least drops off the end. */
static void keep(oriel_report_t *report, const oriel_advice_t *advice)
{
    size_t at = report->advice_count;
    report->advice_count += report->advice_count < ORIEL_REPORT_ADVICE;
    for (; at > 0 && report->advice[at - 1].saving < advice->saving; at--) {
        if (at < ORIEL_REPORT_ADVICE)
            report->advice[at] = report->advice[at - 1];
    }
    if (at < ORIEL_REPORT_ADVICE)
        report->advice[at] = *advice;
}

static bool consider(oriel_report_t *report, const oriel_rule_t *rule,
                     const oriel_subject_t *subject, const oriel_row_t *row)
{
    oriel_advice_t advice = {.id = rule->id, .row = row};
    advice.saving = oriel_share((uint64_t)rule->judge(subject, advice.text), report->run_time);
    if (advice.saving < least_saving)
        return false;
    keep(report, &advice);
    return true;
}

/* Rows that are too small one by one may matter together. */
static void apply(oriel_report_t *report, const oriel_rule_t *rule)
{
    oriel_tally_t rest = {0};
    oriel_subject_t together = {report, &rest, true};
    for (size_t i = 0; i < report->ledger.count; i++) {
        const oriel_row_t *row = &report->ledger.rows[i];
        oriel_subject_t alone = {report, &row->tally, is_editable(&row->site)};
        if ((rule->kinds != 0 && (rule->kinds & 1U << row->kind) == 0) ||
            (rule->needs_edit && !alone.editable))
            continue;
        if (rule->whole_job || !consider(report, rule, &alone, row)) {
            oriel_tally_add(&rest, &row->tally);
            together.editable &= alone.editable;
        }
    }
    consider(report, rule, &together, NULL);
}

void oriel_report_advise(oriel_report_t *report)
{
    for (size_t i = 0; i < oriel_rule_count; i++)
        apply(report, &oriel_rules[i]);
}
