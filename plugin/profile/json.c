/* The report as JSON. Within one version, fields are only ever added. */
#include "paths.h"
#include "report.h"

#include <inttypes.h>

/* Starts an element of an array on a line of its own. */
static void begin_element(bool *first, int depth, FILE *out)
{
    fprintf(out, "%s\n%*s{", *first ? "" : ",", 2 * depth, "");
    *first = false;
}

static void write_usage(oriel_usage_t usage, FILE *out)
{
    fprintf(out, "\"calls\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"seconds\": %.9f", usage.calls,
            usage.bytes, oriel_seconds(usage.time));
}

static void end_with_flow(oriel_flow_t flow, FILE *out)
{
    fprintf(out, ", \"operations\": %" PRIu64 ", \"bytes\": %" PRIu64 "}", flow.operations,
            flow.bytes);
}

static void write_routines(const oriel_tally_t *tally, int depth, FILE *out)
{
    bool first = true;
    fprintf(out, ",\n%*s\"routines\": [", 2 * depth, "");
    for (int routine = 0; routine < ORIEL_CALL_COUNT; routine++) {
        if (tally->routines[routine].calls == 0)
            continue;
        begin_element(&first, depth + 1, out);
        fprintf(out, "\"name\": \"%s\", ", oriel_routine_name(routine));
        write_usage(tally->routines[routine], out);
        fputc('}', out);
    }
    fputc(']', out);
}

static void write_sizes(const oriel_traffic_t *traffic, int depth, FILE *out)
{
    bool first = true;
    fprintf(out, ",\n%*s\"sizes\": [", 2 * depth, "");
    for (int size_class = 0; size_class < ORIEL_SIZE_CLASSES; size_class++) {
        if (traffic->sizes[size_class].operations == 0)
            continue;
        begin_element(&first, depth + 1, out);
        if (size_class == ORIEL_SIZE_CLASSES - 1)
            fputs("\"up_to\": null", out);
        else
            fprintf(out, "\"up_to\": %" PRIu64, oriel_size_class_bound(size_class));
        end_with_flow(traffic->sizes[size_class], out);
    }
    fputc(']', out);
}

/* With `paths`, each route has its time too. */
static void write_routes(const oriel_traffic_t *traffic, const oriel_usage_t *paths, int depth,
                         FILE *out)
{
    bool first = true;
    fprintf(out, ",\n%*s\"routes\": [", 2 * depth, "");
    for (int route = 0; route < ORIEL_ROUTE_COUNT; route++) {
        if (traffic->routes[route].operations == 0)
            continue;
        begin_element(&first, depth + 1, out);
        fprintf(out, "\"name\": \"%s\"", oriel_route_name(route));
        if (paths != NULL)
            fprintf(out, ", \"seconds\": %.9f", oriel_seconds(paths[route].time));
        end_with_flow(traffic->routes[route], out);
    }
    fputc(']', out);
}

static void write_targets(const oriel_busiest_t *targets, int depth, FILE *out)
{
    bool first = true;
    fprintf(out, ",\n%*s\"targets\": [", 2 * depth, "");
    for (size_t i = 0; i < targets->count; i++) {
        begin_element(&first, depth + 1, out);
        fprintf(out, "\"rank\": %" PRIu64, targets->items[i].identity);
        end_with_flow(targets->items[i].flow, out);
    }
    fputc(']', out);
}

static void write_traffic(const oriel_tally_t *tally, const oriel_busiest_t *targets, int depth,
                          FILE *out)
{
    oriel_flow_t flow = oriel_traffic_flow(&tally->others);
    fprintf(out, ",\n%*s\"traffic\": {\"operations\": %" PRIu64 ", \"bytes\": %" PRIu64, 2 * depth,
            "", flow.operations, flow.bytes);
    write_sizes(&tally->others, depth + 1, out);
    write_routes(&tally->others, tally->paths, depth + 1, out);
    if (targets != NULL)
        write_targets(targets, depth + 1, out);
    fputc('}', out);
}

static void write_own(const oriel_tally_t *tally, int depth, FILE *out)
{
    fprintf(out, ",\n%*s\"self\": {\"polling\": {\"seconds\": %.9f", 2 * depth, "",
            oriel_seconds(tally->paths[ORIEL_PATH_POLL].time));
    end_with_flow(oriel_tally_own_flow(tally, ORIEL_PATH_POLL), out);
    fprintf(out, ",\n%*s\"other\": {\"seconds\": %.9f", 2 * depth + 2, "",
            oriel_seconds(tally->paths[ORIEL_PATH_OWN].time));
    end_with_flow(oriel_tally_own_flow(tally, ORIEL_PATH_OWN), out);
    fputc('}', out);
}

static void write_slow_paths(const oriel_tally_t *tally, int depth, FILE *out)
{
    bool first = true;
    oriel_slow_path_t paths[ORIEL_SLOW_PATHS];
    size_t count = oriel_slow_paths(tally, paths);
    fprintf(out, ",\n%*s\"slow_paths\": [", 2 * depth, "");
    for (size_t i = 0; i < count; i++) {
        begin_element(&first, depth + 1, out);
        fprintf(out, "\"id\": \"%s\", ", paths[i].id);
        write_usage(paths[i].usage, out);
        fputc('}', out);
    }
    fputc(']', out);
}

/* Only the whole job has `traffic_targets`. */
static void write_tally(const oriel_tally_t *tally, const oriel_busiest_t *traffic_targets,
                        int depth, FILE *out)
{
    oriel_traffic_t all = oriel_tally_traffic(tally);
    write_routines(tally, depth, out);
    write_sizes(&all, depth, out);
    write_routes(&all, NULL, depth, out);
    write_traffic(tally, traffic_targets, depth, out);
    write_own(tally, depth, out);
    write_slow_paths(tally, depth, out);
}

static void write_text_or_null(const char *before, const char *text, FILE *out)
{
    fputs(before, out);
    if (*text == '\0')
        fputs("null", out);
    else
        oriel_write_quoted(text, out);
}

static void write_number_or_null(const char *before, uint64_t number, FILE *out)
{
    if (number == 0)
        fprintf(out, "%snull", before);
    else
        fprintf(out, "%s%" PRIu64, before, number);
}

static void write_site(const oriel_site_t *site, FILE *out)
{
    write_text_or_null(", \"site\": {\"function\": ", site->function, out);
    write_text_or_null(", \"file\": ", site->file, out);
    write_number_or_null(", \"line\": ", site->line, out);
    write_text_or_null(", \"object\": ", site->object, out);
    write_number_or_null(", \"offset\": ", site->offset, out);
    fputc('}', out);
}

static void write_row_identity(const oriel_row_t *row, FILE *out)
{
    fputs("\"name\": ", out);
    if (row->key == ORIEL_KEY_OTHERS)
        fputs("null", out);
    else
        oriel_write_quoted(row->name, out);
    fprintf(out, ", \"kind\": \"%s\"", oriel_kind_name(row->kind));
}

static void write_windows(const oriel_ledger_t *ledger, FILE *out)
{
    bool first = true;
    fputs(",\n  \"windows\": [", out);
    for (size_t i = 0; i < ledger->count; i++) {
        const oriel_row_t *row = &ledger->rows[i];
        begin_element(&first, 2, out);
        write_row_identity(row, out);
        write_site(&row->site, out);
        fprintf(out, ", \"count\": %" PRIu64 ", ", row->windows);
        write_usage(oriel_tally_total(&row->tally), out);
        write_tally(&row->tally, NULL, 3, out);
        fputc('}', out);
    }
    fputc(']', out);
}

static void write_advice(const oriel_report_t *report, FILE *out)
{
    bool first = true;
    fputs(",\n  \"advice\": [", out);
    for (size_t i = 0; i < report->advice_count; i++) {
        const oriel_advice_t *advice = &report->advice[i];
        begin_element(&first, 2, out);
        fprintf(out, "\"id\": \"%s\", \"window\": %s", advice->id, advice->row ? "{" : "null");
        if (advice->row != NULL) {
            write_row_identity(advice->row, out);
            fputc('}', out);
            write_site(&advice->row->site, out);
        } else {
            fputs(", \"site\": null", out);
        }
        fprintf(out, ", \"saving\": %.6f, \"text\": ", advice->saving);
        oriel_write_quoted(advice->text, out);
        fputc('}', out);
    }
    fputc(']', out);
}

static void write_declined(const oriel_declined_t *declined, FILE *out)
{
    fprintf(out,
            ",\n  \"stepped_aside\": {\"windows\": %" PRIu64 ", \"reason\": ", declined->windows);
    if (declined->windows > 0)
        oriel_write_quoted(declined->reason, out);
    else
        fputs("null", out);
    fputc('}', out);
}

void oriel_report_write_json(const oriel_report_t *report, FILE *out)
{
    oriel_usage_t total = oriel_tally_total(&report->total);
    fprintf(out, "{\n  \"format\": \"oriel-report\",\n  \"version\": %d,\n  \"ranks\": %d,\n",
            ORIEL_REPORT_VERSION, report->ranks);
    fprintf(out, "  \"run_seconds\": %.9f,\n  \"rank_seconds\": %.9f,\n  ",
            oriel_seconds(report->longest_run_time), oriel_seconds(report->run_time));
    write_usage(total, out);
    fprintf(out, ",\n  \"rma_share\": %.6f,\n", oriel_share(total.time, report->run_time));
    fprintf(out, "  \"least_share\": {\"rank\": %d, \"share\": %.6f},\n", report->least_share_rank,
            report->least_share);
    fprintf(out, "  \"most_share\": {\"rank\": %d, \"share\": %.6f}", report->most_share_rank,
            report->most_share);
    write_tally(&report->total, &report->traffic_targets, 1, out);
    write_windows(&report->ledger, out);
    fprintf(out, ",\n  \"targets_partial\": %s", report->targets_partial ? "true" : "false");
    write_targets(&report->targets, 1, out);
    write_advice(report, out);
    write_declined(&report->declined, out);
    fputs("\n}\n", out);
}
