/* Advice. Each rule has a floor below which the figures say too little, and quotes the figures
 * that set it off. docs/report.md lists the rules. */
#include "report.h"

#include <inttypes.h>
#include <stdarg.h>

enum { SOME = 100, MANY = 1000, BULK_BYTES = 1 << 20, SMALL_CLASSES = 3, CROWD = 4 };

static const double notable_share = 0.1, dominant_share = 0.25;

__attribute__((format(printf, 4, 5))) static void
advise(oriel_report_t *report, const char *id, const oriel_row_t *row, const char *format, ...)
{
    if (report->advice_count == ORIEL_REPORT_ADVICE)
        return;
    oriel_advice_t *advice = &report->advice[report->advice_count++];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice->text, sizeof advice->text, format, arguments);
    va_end(arguments);
    advice->id = id;
    advice->row = row;
}

static double run_share(const oriel_report_t *report, const oriel_tally_t *tally,
                        oriel_routine_t first, oriel_routine_t last)
{
    return oriel_share(oriel_tally_sum(tally, first, last).time, report->run_time);
}

static void advise_on_private_memory(oriel_report_t *report, const oriel_row_t *row)
{
    const oriel_flow_t *routes = row->tally.routes;
    oriel_flow_t all = oriel_tally_flow(&row->tally), slow = routes[ORIEL_ROUTE_COPY];
    slow.operations += routes[ORIEL_ROUTE_PRIVATE_MESSAGE].operations;
    slow.bytes += routes[ORIEL_ROUTE_PRIVATE_MESSAGE].bytes;
    bool often =
        slow.operations >= SOME && oriel_share(slow.operations, all.operations) >= notable_share;
    bool bulky = slow.bytes >= BULK_BYTES && oriel_share(slow.bytes, all.bytes) >= notable_share;
    if (!often && !bulky)
        return;
    if (row->kind == ORIEL_KIND_CREATED || row->kind == ORIEL_KIND_DYNAMIC)
        advise(report, "private-memory", row,
               "this window is private memory: allocate it with MPI_Alloc_mem for the mapped "
               "route. %" PRIu64 " of its %" PRIu64 " operations reached a neighbour by a message "
               "or a kernel copy.",
               slow.operations, all.operations);
    else if (row->kind == ORIEL_KIND_ALLOCATED)
        advise(report, "unmapped-memory", row,
               "neighbours could not map this allocated window, so %" PRIu64 " of its %" PRIu64
               " operations went by a message or a kernel copy. Run oriel --info on the node "
               "for the cause.",
               slow.operations, all.operations);
}

/* Only puts and accumulates count: a program that fetches a value usually needs it at once. */
static void advise_on_batching(oriel_report_t *report, const oriel_row_t *row)
{
    const oriel_tally_t *tally = &row->tally;
    uint64_t operations = oriel_tally_flow(tally).operations, small = 0;
    uint64_t updates = oriel_tally_sum(tally, ORIEL_CALL_PUT, ORIEL_CALL_RACCUMULATE).calls;
    uint64_t completions = oriel_tally_sum(tally, ORIEL_CALL_FLUSH, ORIEL_CALL_UNLOCK_ALL).calls;
    uint64_t messages = tally->routes[ORIEL_ROUTE_MESSAGE].operations +
                        tally->routes[ORIEL_ROUTE_PRIVATE_MESSAGE].operations;
    double share = run_share(report, tally, ORIEL_CALL_FLUSH, ORIEL_CALL_UNLOCK_ALL);
    for (int size_class = 0; size_class < SMALL_CLASSES; size_class++)
        small += tally->sizes[size_class].operations;
    if (updates >= MANY && 2 * updates > operations && 2 * small > operations &&
        2 * messages > operations && 2 * completions > updates && share >= notable_share)
        advise(report, "batch-updates", row,
               "%" PRIu64 " flushes and unlocks completed %" PRIu64 " mostly small puts and "
               "accumulates, and took %.0f%% of the run. Each waits for a round trip: issue many "
               "updates before one flush.",
               completions, updates, 100 * share);
}

static void advise_on_waiting(oriel_report_t *report, const oriel_row_t *row)
{
    double locking = run_share(report, &row->tally, ORIEL_CALL_LOCK, ORIEL_CALL_LOCK_ALL);
    double meeting = run_share(report, &row->tally, ORIEL_CALL_FENCE, ORIEL_CALL_TEST);
    if (locking >= dominant_share)
        advise(report, "lock-waits", row,
               "taking locks took %.0f%% of the run. Hold exclusive locks briefly, or use "
               "accumulates and atomics under one MPI_Win_lock_all.",
               100 * locking);
    if (meeting >= dominant_share)
        advise(report, "epoch-waits", row,
               "fences and post/start epochs took %.0f%% of the run, which includes waiting for "
               "the slowest rank. Balance the work between them, or use fewer epochs.",
               100 * meeting);
}

static void advise_on_churn(oriel_report_t *report)
{
    uint64_t frees = report->total.routines[ORIEL_CALL_FREE].calls / (uint64_t)report->ranks;
    double share = run_share(report, &report->total, ORIEL_CALL_CREATE, ORIEL_CALL_FREE);
    if (frees >= SOME && share >= notable_share)
        advise(report, "window-churn", NULL,
               "making and freeing %" PRIu64 " windows per rank took %.0f%% of the run, which "
               "includes waiting for the slowest rank each time. Keep windows for reuse, or "
               "attach memory to one dynamic window.",
               frees, 100 * share);
}

static void advise_on_idle_flushes(oriel_report_t *report)
{
    const oriel_tally_t *total = &report->total;
    uint64_t flushes = oriel_tally_sum(total, ORIEL_CALL_FLUSH_LOCAL, ORIEL_CALL_FLUSH_ALL).calls;
    uint64_t operations = oriel_tally_flow(total).operations;
    double share = run_share(report, total, ORIEL_CALL_FLUSH_LOCAL, ORIEL_CALL_FLUSH_ALL);
    if (flushes >= MANY && flushes / 10 >= operations && share >= notable_share)
        advise(report, "idle-flushes", NULL,
               "%" PRIu64 " flushes followed only %" PRIu64 " operations, and took %.0f%% of the "
               "run. Flush only the windows that have work pending.",
               flushes, operations, 100 * share);
}

static void advise_on_hot_target(oriel_report_t *report)
{
    uint64_t operations = oriel_tally_flow(&report->total).operations;
    const oriel_target_t *busiest = &report->targets[0];
    if (report->ranks >= CROWD && operations >= MANY && 2 * busiest->flow.operations > operations)
        advise(report, "hot-target", NULL,
               "rank %" PRIu64 " is the target of %.0f%% of all operations among %d ranks. Spread "
               "its counters or data over more ranks.",
               busiest->identity, 100 * oriel_share(busiest->flow.operations, operations),
               report->ranks);
}

void oriel_report_advise(oriel_report_t *report)
{
    advise_on_churn(report);
    advise_on_idle_flushes(report);
    advise_on_hot_target(report);
    for (size_t i = 0; i < report->ledger.count; i++) {
        advise_on_private_memory(report, &report->ledger.rows[i]);
        advise_on_batching(report, &report->ledger.rows[i]);
        advise_on_waiting(report, &report->ledger.rows[i]);
    }
}
