/* The report as tables for a person to read. */
#include "paths.h"
#include "report.h"

#include <inttypes.h>
#include <string.h>

enum { WINDOWS_SHOWN = 16, TARGETS_SHOWN = 8, LINE_WIDTH = 96 };

typedef struct label {
    char text[32];
} label_t;

static label_t bytes_label(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    label_t label;
    int unit = 0;
    while (bytes >> (10 * unit) >= 1024)
        unit++;
    uint64_t scale = UINT64_C(1) << (10 * unit);
    snprintf(label.text, sizeof label.text, "%.*f %s", bytes % scale != 0,
             (double)bytes / (double)scale, units[unit]);
    return label;
}

static void write_usage_heading(const char *title, const char *counted, FILE *out)
{
    fprintf(out, "\n%-26s %13s %11s %11s %8s", title, counted, "bytes", "seconds", "of run");
}

static void write_usage(const oriel_report_t *report, const char *title, oriel_usage_t usage,
                        FILE *out)
{
    fprintf(out, "%-26s %13" PRIu64 " %11s %11.6f %7.1f%%", title, usage.calls,
            usage.bytes > 0 ? bytes_label(usage.bytes).text : "-", oriel_seconds(usage.time),
            100 * oriel_share(usage.time, report->run_time));
}

static void write_flow_heading(const char *title, bool timed, FILE *out)
{
    fprintf(out, "\n%-26s %13s %11s %11s", title, "operations", "bytes", "of all");
    if (timed)
        fprintf(out, " %11s %8s %9s", "seconds", "of run", "ns each");
    fputc('\n', out);
}

/* A line of traffic between ranks. With `path`, it has their time too. */
static void write_flow(const oriel_report_t *report, const char *title, oriel_flow_t flow,
                       const oriel_usage_t *path, FILE *out)
{
    uint64_t all = oriel_traffic_flow(&report->total.others).operations;
    if (flow.operations == 0)
        return;
    fprintf(out, "%-26s %13" PRIu64 " %11s %10.1f%%", title, flow.operations,
            bytes_label(flow.bytes).text, 100 * oriel_share(flow.operations, all));
    if (path != NULL)
        fprintf(out, " %11.6f %7.1f%% %9" PRIu64, oriel_seconds(path->time),
                100 * oriel_share(path->time, report->run_time), path->time / flow.operations);
    fputc('\n', out);
}

/* FUNCTION (FILE:LINE), or as much of it as is known, with OBJECT+OFFSET for want of a line. */
static void write_site(const oriel_site_t *site, FILE *out)
{
    bool named = site->function[0] != '\0';
    oriel_write_escaped(site->function, out);
    fputs(named ? " (" : "", out);
    oriel_write_escaped(oriel_path_tail(site->line > 0 ? site->file : site->object), out);
    if (site->line > 0)
        fprintf(out, ":%" PRIu32, site->line);
    else
        fprintf(out, "+0x%" PRIx64, site->offset);
    fputs(named ? ")" : "", out);
}

static void write_row_name(const oriel_row_t *row, FILE *out)
{
    bool named = row->name[0] != '\0', placed = row->site.key != 0;
    if (named)
        oriel_write_quoted(row->name, out);
    if (named && placed)
        fputs(" from ", out);
    if (placed)
        write_site(&row->site, out);
    if (!named && !placed)
        fputs(row->key == ORIEL_KEY_OTHERS ? "(all others)" : "(place unknown)", out);
}

static void write_routines(const oriel_report_t *report, FILE *out)
{
    const oriel_usage_t *usages = report->total.routines;
    oriel_routine_t order[ORIEL_CALL_COUNT];
    for (oriel_routine_t routine = 0; routine < ORIEL_CALL_COUNT; routine++) {
        size_t at = routine;
        for (; at > 0 && usages[order[at - 1]].time < usages[routine].time; at--)
            order[at] = order[at - 1];
        order[at] = routine;
    }
    write_usage_heading("Routine", "calls", out);
    fprintf(out, " %12s\n", "ns per call");
    for (int i = 0; i < ORIEL_CALL_COUNT; i++) {
        oriel_usage_t usage = usages[order[i]];
        if (usage.calls == 0)
            continue;
        write_usage(report, oriel_routine_name(order[i]), usage, out);
        fprintf(out, " %12" PRIu64 "\n", usage.time / usage.calls);
    }
}

/* The name comes last, where its length cannot upset the columns. */
static void write_windows(const oriel_report_t *report, FILE *out)
{
    const oriel_ledger_t *ledger = &report->ledger;
    write_usage_heading("Windows", "calls", out);
    fputs("  name and place\n", out);
    for (size_t i = 0; i < ledger->count && i < WINDOWS_SHOWN; i++) {
        const oriel_row_t *row = &ledger->rows[i];
        label_t title;
        snprintf(title.text, sizeof title.text, "%" PRIu64 " %s", row->windows,
                 oriel_kind_name(row->kind));
        write_usage(report, title.text, oriel_tally_total(&row->tally), out);
        fputs("  ", out);
        write_row_name(row, out);
        fputc('\n', out);
    }
    if (ledger->count > WINDOWS_SHOWN)
        fprintf(out, "and %zu more rows, which --report-json lists\n",
                ledger->count - WINDOWS_SHOWN);
}

static void write_slow_paths(const oriel_report_t *report, FILE *out)
{
    oriel_slow_path_t paths[ORIEL_SLOW_PATHS];
    size_t count = oriel_slow_paths(&report->total, paths);
    if (count == 0)
        return;
    write_usage_heading("Oriel's slow paths", "calls", out);
    fputc('\n', out);
    for (size_t i = 0; i < count; i++) {
        write_usage(report, paths[i].id, paths[i].usage, out);
        fprintf(out, "  %s\n", paths[i].meaning);
    }
}

static void write_own(const oriel_report_t *report, FILE *out)
{
    write_usage_heading("A rank on itself", "operations", out);
    fputc('\n', out);
    for (oriel_path_t path = ORIEL_PATH_POLL; path <= ORIEL_PATH_OWN; path++) {
        oriel_flow_t flow = oriel_tally_own_flow(&report->total, path);
        oriel_usage_t usage = {flow.operations, flow.bytes, report->total.paths[path].time};
        if (flow.operations > 0) {
            write_usage(report, path == ORIEL_PATH_POLL ? "polling" : "other", usage, out);
            fputc('\n', out);
        }
    }
}

static void write_traffic(const oriel_report_t *report, FILE *out)
{
    char title[64];
    const oriel_traffic_t *traffic = &report->total.others;
    const oriel_busiest_t *targets = &report->traffic_targets;
    fputs("\nTraffic between ranks:\n", out);
    write_flow_heading("Size", false, out);
    for (int size_class = 0; size_class < ORIEL_SIZE_CLASSES; size_class++) {
        bool last = size_class == ORIEL_SIZE_CLASSES - 1;
        snprintf(title, sizeof title, "%s %s", last ? "over" : "up to",
                 bytes_label(oriel_size_class_bound(size_class - last)).text);
        write_flow(report, title, traffic->sizes[size_class], NULL, out);
    }
    write_flow_heading("Route", true, out);
    for (int route = 0; route < ORIEL_ROUTE_COUNT; route++)
        write_flow(report, oriel_route_name(route), traffic->routes[route],
                   &report->total.paths[route], out);
    write_flow_heading(report->targets_partial ? "Busiest targets (at least)" : "Busiest targets",
                       false, out);
    for (size_t i = 0; i < targets->count && i < TARGETS_SHOWN; i++) {
        snprintf(title, sizeof title, "rank %" PRIu64, targets->items[i].identity);
        write_flow(report, title, targets->items[i].flow, NULL, out);
    }
}

static void write_paragraph(const char *text, FILE *out)
{
    while (*text != '\0') {
        size_t length = strlen(text);
        const char *space = length > LINE_WIDTH ? memrchr(text, ' ', LINE_WIDTH) : NULL;
        length = space != NULL ? (size_t)(space - text) : length;
        fprintf(out, "  %.*s\n", (int)length, text);
        text += length + (space != NULL);
    }
}

static void write_advice(const oriel_report_t *report, FILE *out)
{
    fputs(report->advice_count > 0 ? "\nAdvice\n" : "\nThe figures support no advice.\n", out);
    for (size_t i = 0; i < report->advice_count; i++) {
        const oriel_row_t *row = report->advice[i].row;
        if (row == NULL) {
            fputs("- the job", out);
        } else {
            fprintf(out, "- %s window %s", oriel_kind_name(row->kind),
                    row->name[0] == '\0' && row->site.key != 0 ? "from " : "");
            write_row_name(row, out);
        }
        fprintf(out, ", to save about %.0f%% of the run:\n", 100 * report->advice[i].saving);
        write_paragraph(report->advice[i].text, out);
    }
}

static void write_declined(const oriel_declined_t *declined, FILE *out)
{
    fprintf(out,
            "\nOriel stepped aside for %" PRIu64
            " window%s. The host served %s calls, which are not counted.\nThe reason: ",
            declined->windows, declined->windows == 1 ? "" : "s",
            declined->windows == 1 ? "its" : "their");
    oriel_write_escaped(declined->reason, out);
    fputc('\n', out);
}

void oriel_report_write_text(const oriel_report_t *report, FILE *out)
{
    oriel_usage_t total = oriel_tally_total(&report->total);
    fprintf(out, "Oriel report: %d rank%s, %.3f s\n", report->ranks, report->ranks == 1 ? "" : "s",
            oriel_seconds(report->longest_run_time));
    if (total.calls == 0) {
        fputs("The job made no one-sided call.\nRoutines that are looked up in the MPI library "
              "itself, as by Python's ctypes,\nbypass Oriel and are not seen.\n",
              out);
        return;
    }
    fprintf(out, "RMA took %.1f%% of the run time: from %.1f%% on rank %d to %.1f%% on rank %d.\n",
            100 * oriel_share(total.time, report->run_time), 100 * report->least_share,
            report->least_share_rank, 100 * report->most_share, report->most_share_rank);
    fputs("Calls, bytes and seconds are sums over all ranks.\n", out);
    if (report->declined.windows > 0)
        write_declined(&report->declined, out);
    write_routines(report, out);
    if (report->ledger.count > 0)
        write_windows(report, out);
    write_slow_paths(report, out);
    if (oriel_traffic_flow(&report->total.own).operations > 0)
        write_own(report, out);
    if (oriel_traffic_flow(&report->total.others).operations > 0)
        write_traffic(report, out);
    write_advice(report, out);
}
