/* The contract's one collective is an allgather, which hands every rank everything. So a rank sends
 * only the counters that are not zero, as records that each stand alone, in rounds of a bounded
 * size, and rank 0 adds up each round as it comes. */
#include "merge.h"

#include "common/symbols.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAME_WORDS = ORIEL_NAME_BYTES / sizeof(uint64_t),
    SITE_WORDS = sizeof(oriel_site_t) / sizeof(uint64_t),
    REASON_WORDS = ORIEL_REASON_BYTES / sizeof(uint64_t)
};

typedef enum subject {
    PADDING,
    UNATTACHED_WORD,
    ROW_WINDOWS, /* its index is the kind */
    ROW_NAME,
    ROW_SITE,
    ROW_WORD,
    TARGET_OPERATIONS,
    TARGET_BYTES,
    DECLINED_REASON
} subject_t;

typedef struct record {
    uint32_t subject, index;
    uint64_t key, value;
} record_t;

typedef struct records {
    record_t *items;
    size_t count;
} records_t;

typedef struct header {
    uint64_t identity, run_time, rma_time, records, targets_partial, declined_windows;
    oriel_flow_t own; /* the rank's operations on itself */
} header_t;

typedef struct merger {
    oriel_report_t *report;
    oriel_target_t *targets; /* one for each rank, sorted by identity */
    size_t ranks;
    uint64_t *windows;                        /* by row, then by rank: how many that rank made */
    size_t describers[ORIEL_LEDGER_ROWS + 1]; /* by row: the rank whose site it shows, plus one */
    size_t explainer;                         /* the rank whose reason for declining is shown */
} merger_t;

static void append(records_t *records, subject_t subject, uint64_t key, uint32_t index,
                   uint64_t value)
{
    if (value != 0)
        records->items[records->count++] = (record_t){subject, index, key, value};
}

static void append_words(records_t *records, subject_t subject, uint64_t key, const void *words,
                         uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, (const char *)words + i * sizeof word, sizeof word);
        append(records, subject, key, i, word);
    }
}

static void append_row(records_t *records, const oriel_row_t *row)
{
    append(records, ROW_WINDOWS, row->key, row->kind, row->windows);
    append_words(records, ROW_NAME, row->key, row->name, NAME_WORDS);
    append_words(records, ROW_SITE, row->key, &row->site, SITE_WORDS);
    append_words(records, ROW_WORD, row->key, &row->tally, ORIEL_TALLY_WORDS);
}

static bool append_targets(records_t *records, const oriel_targets_t *targets)
{
    if (targets->count == 0)
        return true;
    oriel_target_t *busiest = malloc(targets->count * sizeof *busiest);
    if (busiest == NULL)
        return false;
    memcpy(busiest, targets->items, targets->count * sizeof *busiest);
    qsort(busiest, targets->count, sizeof *busiest, oriel_target_busiest_first);
    for (size_t i = 0; i < targets->count && i < ORIEL_MERGE_TARGETS; i++) {
        append(records, TARGET_OPERATIONS, busiest[i].identity, 0, busiest[i].flow.operations);
        append(records, TARGET_BYTES, busiest[i].identity, 0, busiest[i].flow.bytes);
    }
    free(busiest);
    return targets->count <= ORIEL_MERGE_TARGETS && !targets->partial;
}

static size_t most_records(size_t rows)
{
    return (rows + 1) * (1 + NAME_WORDS + SITE_WORDS + ORIEL_TALLY_WORDS) +
           2 * ORIEL_MERGE_TARGETS + REASON_WORDS;
}

static header_t encode(const oriel_figures_t *mine, records_t *records)
{
    header_t header = {.identity = mine->identity, .run_time = mine->run_time};
    header.rma_time = oriel_tally_total(mine->unattached).time;
    append_words(records, UNATTACHED_WORD, 0, mine->unattached, ORIEL_TALLY_WORDS);
    for (size_t i = 0; i < mine->ledger->count; i++) {
        header.rma_time += oriel_tally_total(&mine->ledger->rows[i].tally).time;
        oriel_flow_t own = oriel_traffic_flow(&mine->ledger->rows[i].tally.own);
        header.own.operations += own.operations;
        header.own.bytes += own.bytes;
        append_row(records, &mine->ledger->rows[i]);
    }
    header.targets_partial = !append_targets(records, mine->targets);
    header.declined_windows = mine->declined->windows;
    append_words(records, DECLINED_REASON, 0, mine->declined->reason, REASON_WORDS);
    header.records = records->count;
    return header;
}

static void take_headers(merger_t *merger, const header_t *headers)
{
    oriel_report_t *report = merger->report;
    report->ranks = (int)merger->ranks;
    for (int rank = 0; rank < report->ranks; rank++) {
        const header_t *header = &headers[rank];
        double share = oriel_share(header->rma_time, header->run_time);
        report->run_time += header->run_time;
        report->targets_partial |= header->targets_partial != 0;
        if (report->declined.windows == 0)
            merger->explainer = (size_t)rank;
        report->declined.windows += header->declined_windows;
        if (header->run_time > report->longest_run_time)
            report->longest_run_time = header->run_time;
        if (rank == 0 || share < report->least_share) {
            report->least_share = share;
            report->least_share_rank = rank;
        }
        if (rank == 0 || share > report->most_share) {
            report->most_share = share;
            report->most_share_rank = rank;
        }
        merger->targets[rank].identity = header->identity;
    }
    qsort(merger->targets, merger->ranks, sizeof *merger->targets, oriel_target_by_identity);
}

/* NULL for a process of another job, which a window over a merged communicator can reach. */
static oriel_target_t *find_target(const merger_t *merger, uint64_t identity)
{
    oriel_target_t wanted = {.identity = identity};
    return bsearch(&wanted, merger->targets, merger->ranks, sizeof wanted,
                   oriel_target_by_identity);
}

static void take_row_record(merger_t *merger, size_t rank, const record_t *record)
{
    oriel_row_t *row = oriel_ledger_row(&merger->report->ledger, record->key);
    size_t at = (size_t)(row - merger->report->ledger.rows);
    bool named = row->key != ORIEL_KEY_OTHERS;
    if (merger->describers[at] == 0) /* ranks may have one program under different paths */
        merger->describers[at] = rank + 1;
    if (record->subject == ROW_WORD) {
        row->tally.words[record->index] += record->value;
        merger->report->total.words[record->index] += record->value;
    } else if (record->subject == ROW_WINDOWS) {
        merger->windows[at * merger->ranks + rank] += record->value;
        row->kind = named ? record->index : ORIEL_KIND_MIXED;
    } else if (named && merger->describers[at] == rank + 1) {
        char *words = record->subject == ROW_NAME ? row->name : (char *)&row->site;
        memcpy(words + record->index * sizeof record->value, &record->value, sizeof record->value);
    }
}

static void take_record(merger_t *merger, size_t rank, const record_t *record)
{
    if (record->subject == UNATTACHED_WORD) {
        merger->report->total.words[record->index] += record->value;
    } else if (record->subject == TARGET_OPERATIONS || record->subject == TARGET_BYTES) {
        oriel_target_t *target = find_target(merger, record->key);
        if (target != NULL && record->subject == TARGET_BYTES)
            target->flow.bytes += record->value;
        else if (target != NULL)
            target->flow.operations += record->value;
    } else if (record->subject == DECLINED_REASON) {
        if (rank == merger->explainer)
            memcpy(merger->report->declined.reason + record->index * sizeof record->value,
                   &record->value, sizeof record->value);
    } else if (record->subject != PADDING) {
        take_row_record(merger, rank, record);
    }
}

static bool on_one_line(const oriel_row_t *a, const oriel_row_t *b)
{
    return a->site.line > 0 && a->site.line == b->site.line && a->kind == b->kind &&
           strcmp(a->site.file, b->site.file) == 0 && strcmp(a->name, b->name) == 0;
}

/* A compiler that inlines or unrolls makes several calls out of one line. */
static void fold_rows(const merger_t *merger)
{
    oriel_ledger_t *ledger = &merger->report->ledger;
    size_t kept = 0;
    for (size_t i = 0; i < ledger->count; i++) {
        size_t into = 0;
        while (into < kept && !on_one_line(&ledger->rows[into], &ledger->rows[i]))
            into++;
        oriel_row_t *row = &ledger->rows[into];
        bool first = into == kept;
        if (first)
            memmove(&ledger->rows[kept++], &ledger->rows[i], sizeof *row);
        else
            oriel_tally_add(&row->tally, &ledger->rows[i].tally);
        for (size_t rank = 0; rank < merger->ranks; rank++) {
            uint64_t *made = &merger->windows[into * merger->ranks + rank];
            *made = (first ? 0 : *made) + merger->windows[i * merger->ranks + rank];
            row->windows = *made > row->windows ? *made : row->windows;
        }
    }
    ledger->count = kept;
}

static int slowest_row_first(const void *a, const void *b)
{
    const oriel_row_t *left = a, *right = b;
    uint64_t left_time = oriel_tally_total(&left->tally).time;
    uint64_t right_time = oriel_tally_total(&right->tally).time;
    if (left_time != right_time)
        return left_time > right_time ? -1 : 1;
    return strcmp(left->name, right->name);
}

/* Sorts `targets`. */
static void pick_busiest(oriel_target_t *targets, size_t count, oriel_busiest_t *busiest)
{
    qsort(targets, count, sizeof *targets, oriel_target_busiest_first);
    for (size_t i = 0; i < count && i < ORIEL_REPORT_TARGETS; i++) {
        if (targets[i].flow.operations > 0)
            busiest->items[busiest->count++] = targets[i];
    }
}

/* A rank with many targets may not have told of itself, so `part` can be the greater. */
static uint64_t without(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

static bool rank_results(const merger_t *merger, const header_t *headers)
{
    oriel_report_t *report = merger->report;
    oriel_target_t *by_rank = calloc(merger->ranks, sizeof *by_rank);
    if (by_rank == NULL)
        return false;
    for (size_t rank = 0; rank < merger->ranks; rank++)
        by_rank[rank] = (oriel_target_t){rank, find_target(merger, headers[rank].identity)->flow};
    pick_busiest(by_rank, merger->ranks, &report->targets);
    for (oriel_target_t *target = by_rank; target < by_rank + merger->ranks; target++) {
        oriel_flow_t own = headers[target->identity].own;
        target->flow.operations = without(target->flow.operations, own.operations);
        target->flow.bytes = without(target->flow.bytes, own.bytes);
    }
    pick_busiest(by_rank, merger->ranks, &report->traffic_targets);
    free(by_rank);
    oriel_site_t *sites[ORIEL_LEDGER_ROWS + 1];
    for (size_t i = 0; i < report->ledger.count; i++)
        sites[i] = &report->ledger.rows[i].site;
    oriel_symbols_resolve(sites, report->ledger.count);
    fold_rows(merger);
    qsort(report->ledger.rows, report->ledger.count, sizeof(oriel_row_t), slowest_row_first);
    return true;
}

static bool exchange_records(const oriel_comm_t *job, oriel_gather_fn *gather,
                             const header_t *headers, const records_t *records, merger_t *merger)
{
    size_t longest = 1, each = ORIEL_MERGE_ROUND_BYTES / sizeof(record_t) / merger->ranks;
    for (size_t rank = 0; rank < merger->ranks; rank++)
        longest = headers[rank].records > longest ? headers[rank].records : longest;
    each = each < 1 ? 1 : each < longest ? each : longest;
    record_t *outgoing = calloc((merger->ranks + 1) * each, sizeof *outgoing);
    if (outgoing == NULL)
        return false;
    record_t *incoming = outgoing + each;
    for (size_t sent = 0; sent < longest; sent += each) {
        for (size_t i = 0; i < each; i++)
            outgoing[i] = sent + i < records->count ? records->items[sent + i] : (record_t){0};
        gather(job, outgoing, incoming, each * sizeof *outgoing);
        for (size_t rank = 0; job->rank == 0 && rank < merger->ranks; rank++) {
            for (size_t i = 0; i < each; i++)
                take_record(merger, rank, &incoming[rank * each + i]);
        }
    }
    free(outgoing);
    return true;
}

bool oriel_merge(const oriel_comm_t *job, oriel_gather_fn *gather, const oriel_figures_t *mine,
                 oriel_report_t *report)
{
    merger_t merger = {.report = report, .ranks = (size_t)job->size};
    records_t records = {malloc(most_records(mine->ledger->count) * sizeof(record_t)), 0};
    header_t *headers = calloc(merger.ranks, sizeof *headers);
    merger.targets = calloc(merger.ranks, sizeof *merger.targets);
    merger.windows =
        calloc(job->rank == 0 ? (ORIEL_LEDGER_ROWS + 1) * merger.ranks : 1, sizeof *merger.windows);
    bool merged = records.items && headers && merger.targets && merger.windows;
    if (merged) {
        header_t header = encode(mine, &records);
        gather(job, &header, headers, sizeof header);
        if (job->rank == 0)
            take_headers(&merger, headers);
        merged = exchange_records(job, gather, headers, &records, &merger) &&
                 (job->rank != 0 || rank_results(&merger, headers));
    }
    free(merger.windows);
    free(merger.targets);
    free(headers);
    free(records.items);
    return merged;
}
