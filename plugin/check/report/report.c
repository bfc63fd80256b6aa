#include "report/report.h"

#include "base/gaps.h"
#include "common/layer.h"
#include "common/symbols.h"
#include "job/shadow.h"
#include "race/lock.h"
#include "report/record.h"

#include <errno.h>
#include <unistd.h>

enum { CLAIMS = 16384, MOST_PROBES = 64, MOST_RECORDS = 256 };

/* Every rank has room for these, and rank 0's is used. */
static int64_t claims_at, totals_at, records_at;
static char *json_path;

static oriel_totals_t totals;
static oriel_record_t *records; /* at rank 0, from the collection to the summary */
static int record_count;
static bool has_printed_a_race;
static pid_t guilty_process;

void oriel_report_start(void)
{
    claims_at = oriel_shadow_claim(CLAIMS * sizeof(uint64_t), CLAIMS * sizeof(uint64_t));
    totals_at = oriel_shadow_claim(sizeof totals, sizeof totals);
    records_at = oriel_shadow_claim(MOST_RECORDS * sizeof(oriel_record_t), 0);
    json_path = oriel_setting_path(ORIEL_SETTING_CHECK_JSON);
}

/* Returns whether this is the job's first claim of these places. */
static bool claim(const oriel_record_t *record, bool by_line)
{
    uint64_t key = oriel_mix(record->finding.fault * 2 + by_line + 1);
    for (int side = 0; side < 2; side++) {
        const oriel_site_t *site = &record->places[side].site;
        key += oriel_mix(by_line && site->line > 0 ? oriel_key_mix(site->line, site->file)
                                                   : site->key);
    }
    key |= 1;
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        int64_t index = (int64_t)(((key >> 32) + probe) % CLAIMS);
        uint64_t old = oriel_shadow_set_once(0, claims_at + index * (int64_t)sizeof key, key);
        if (old == 0 || old == key)
            return old == 0;
    }
    oriel_gap_note(ORIEL_GAP_TOO_MANY_FINDINGS);
    return false;
}

/* Needs the race lock. Returns the call that made the window, which has no window if that is gone.
 */
static oriel_touch_t find_window(oriel_record_t *record)
{
    oriel_finding_t *finding = &record->finding;
    const oriel_touch_t *a = &finding->touches[0], *b = &finding->touches[1];
    const oriel_touch_t *named = a->role == ORIEL_ROLE_TARGET || b->window == 0 ? a : b;
    const oriel_exposure_t *exposure = NULL;
    if (finding->fault == ORIEL_FAULT_NOCHECK)
        finding->low = finding->high = 0;
    if (named->role != ORIEL_ROLE_TARGET && oriel_fault_is_race(finding->fault))
        exposure = oriel_exposure_at(finding->low);
    record->is_in_window = exposure != NULL || named->role == ORIEL_ROLE_TARGET ||
                           !oriel_fault_is_race(finding->fault);
    exposure = exposure != NULL ? exposure : oriel_exposure_find(named->window);
    if (exposure == NULL)
        return (oriel_touch_t){0};
    record->window.id = exposure->id;
    memcpy(record->window.name, exposure->name, sizeof exposure->name);
    record->has_offsets = record->is_in_window && !exposure->is_dynamic;
    if (record->has_offsets) {
        finding->low -= exposure->base;
        finding->high -= exposure->base;
    }
    return exposure->made_by;
}

/* In one piece, so that other ranks' output does not land inside it. */
static void print(const oriel_record_t *record, int unfreed)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (out == NULL)
        oriel_shim->stop("--check has run out of memory");
    if (record != NULL)
        oriel_record_write_text(record, out);
    else
        oriel_summary_write_text(&totals, unfreed, out);
    fclose(out);
    while (write(STDERR_FILENO, text, length) < 0 && errno == EINTR)
        continue;
    free(text);
}

static void add_to_total(size_t field, oriel_op_t op, uint64_t value, uint64_t *old)
{
    oriel_shadow_update(0, totals_at + (int64_t)field, op, &value, old, 1);
    oriel_shadow_flush();
}

/* Several instructions may lie on one line, and asking for lines is slow. So it is claimed twice.
 */
static void report(oriel_record_t *record, const oriel_touch_t *made_by)
{
    oriel_fault_t fault = record->finding.fault;
    for (int side = 0; side < 2; side++)
        oriel_place_of_touch(&record->finding.touches[side], &record->places[side]);
    if (!claim(record, false))
        return;
    if (made_by->window != 0)
        oriel_place_of_touch(made_by, &record->window.made_at);
    oriel_site_t *sites[] = {&record->places[0].site, &record->places[1].site,
                             &record->window.made_at.site};
    oriel_symbols_resolve(sites, sizeof sites / sizeof *sites);
    if (!claim(record, true))
        return;
    if (fault != ORIEL_FAULT_NEVER_FREED) {
        print(record, 0);
        has_printed_a_race |= oriel_fault_is_race(fault);
        add_to_total(oriel_fault_is_race(fault) ? offsetof(oriel_totals_t, races)
                                                : offsetof(oriel_totals_t, assertions),
                     ORIEL_OP_SUM, 1, NULL);
    }
    uint64_t index;
    add_to_total(offsetof(oriel_totals_t, records), ORIEL_OP_SUM, 1, &index);
    if (index < MOST_RECORDS)
        oriel_shadow_put(0, records_at + (int64_t)(index * sizeof *record), record, sizeof *record);
    oriel_shadow_flush();
}

void oriel_report_findings(void)
{
    while (oriel_findings_are_queued()) {
        oriel_record_t *record = oriel_check_allocate(1, sizeof *record);
        record->owner = oriel_clocks.rank;
        oriel_race_lock();
        bool is_there = oriel_findings_take(&record->finding);
        oriel_touch_t made_by = is_there ? find_window(record) : (oriel_touch_t){0};
        oriel_race_unlock();
        if (is_there)
            report(record, &made_by);
        free(record);
    }
}

void oriel_report_collect(const oriel_comm_t *job)
{
    uint64_t *gaps = oriel_check_allocate((size_t)job->size, sizeof *gaps), own = oriel_gaps;
    oriel_gather(&oriel_inner, job, &own, gaps, sizeof own);
    if (oriel_clocks.rank == 0) {
        totals = *(const oriel_totals_t *)oriel_shadow_at(totals_at);
        for (int rank = 0; rank < job->size; rank++)
            totals.gaps |= gaps[rank];
        totals.gaps |= (uint64_t)(totals.records > MOST_RECORDS) << ORIEL_GAP_TOO_MANY_FINDINGS;
        record_count = (int)oriel_min((int64_t)totals.records, MOST_RECORDS);
        records = oriel_check_allocate((size_t)record_count + 1, sizeof *records);
        memcpy(records, oriel_shadow_at(records_at), (size_t)record_count * sizeof *records);
    }
    free(gaps);
}

void oriel_report_late_free(uint64_t window)
{
    for (int i = 0; records != NULL && i < record_count; i++) {
        if (records[i].finding.fault == ORIEL_FAULT_NEVER_FREED && records[i].window.id == window)
            records[i] = records[--record_count];
    }
}

static void save_json(void)
{
    FILE *file = fopen(json_path, "we");
    bool is_saved = file != NULL;
    if (is_saved) {
        oriel_summary_write_json(&totals, records, record_count, file);
        is_saved = !ferror(file);
        is_saved &= fclose(file) == 0;
    }
    if (!is_saved)
        oriel_shim->log(ORIEL_LOG_ERROR, "cannot write the findings to %s: %s", json_path,
                        strerror(errno));
}

void oriel_report_close(void)
{
    if (records == NULL)
        return;
    int unfreed = 0;
    for (int i = 0; i < record_count; i++) {
        if (records[i].finding.fault == ORIEL_FAULT_NEVER_FREED) {
            print(&records[i], 0);
            unfreed++;
        }
    }
    print(NULL, unfreed);
    if (json_path != NULL)
        save_json();
    if (totals.races > 0)
        guilty_process = getpid();
    free(records);
    records = NULL;
}

void oriel_report_abandon(void)
{
    oriel_shim->log(ORIEL_LOG_WARN,
                    "--check has no summary, since this rank ends without MPI_Finalize");
    if (has_printed_a_race)
        guilty_process = getpid();
}

static void change_status(int status, void *context)
{
    (void)context;
    if (status == 0 && guilty_process == getpid()) {
        fflush(NULL);
        _exit(ORIEL_EXIT_FOUND);
    }
}

/* Registered before the program starts, it runs after all exit handlers and destructors. */
__attribute__((constructor)) static void register_exit_handler(void)
{
    on_exit(change_status, NULL);
}
