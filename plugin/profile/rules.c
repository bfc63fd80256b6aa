/* Each rule has a floor below which the figures say too little, and quotes those that set it off.
 */
#include "rules.h"

#include <internal/settings.h>
#include <inttypes.h>

enum { SOME = 100, MANY = 1000, BULK_BYTES = 1 << 20, SMALL_CLASSES = 3, CROWD = 4 };

/* Orders of magnitude, in nanoseconds. They only divide up or bound times that were measured. */
typedef struct price {
    double operation, byte;
} price_t;

static const price_t mapped = {10, 0.025}, neighbour = {1000, 0.1}, network = {10000, 0.25};
static const double window_price = 1e6, idle_flush_price = 100;

static double cost(oriel_flow_t flow, price_t price)
{
    return (double)flow.operations * price.operation + (double)flow.bytes * price.byte;
}

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

static double time_in(const oriel_tally_t *tally, oriel_routine_t first, oriel_routine_t last)
{
    return (double)oriel_tally_sum(tally, first, last).time;
}

/* A rank's operations on itself are no traffic, so the rules leave out them and their time. */
static uint64_t traffic_of(const oriel_tally_t *tally)
{
    return oriel_traffic_flow(&tally->others).operations;
}

/* The time in operations, and in the routines after them up to `last`. */
static double traffic_time(const oriel_tally_t *tally, oriel_routine_t last)
{
    double all = time_in(tally, ORIEL_CALL_PUT, last);
    uint64_t own = tally->paths[ORIEL_PATH_POLL].time + tally->paths[ORIEL_PATH_OWN].time;
    return all - lesser(all, (double)own);
}

static oriel_flow_t on_routes(const oriel_tally_t *tally, oriel_route_t one, oriel_route_t other)
{
    return (oriel_flow_t){tally->others.routes[one].operations +
                              tally->others.routes[other].operations,
                          tally->others.routes[one].bytes + tally->others.routes[other].bytes};
}

static oriel_flow_t unmapped_flow(const oriel_tally_t *tally)
{
    return on_routes(tally, ORIEL_ROUTE_COPY, ORIEL_ROUTE_PRIVATE_MESSAGE);
}

/* What the operations cost that are not done on return. */
static double deferred_cost(const oriel_tally_t *tally)
{
    return cost(unmapped_flow(tally), neighbour) +
           cost(on_routes(tally, ORIEL_ROUTE_MESSAGE, ORIEL_ROUTE_RKEY), network);
}

/* A fence's time is for moving data as far as the traffic explains it, and otherwise for waiting.
 */
static double moving_in_epochs(const oriel_tally_t *tally)
{
    return lesser(time_in(tally, ORIEL_CALL_FENCE, ORIEL_CALL_TEST), deferred_cost(tally));
}

static double mapping_saves(const oriel_tally_t *tally)
{
    oriel_flow_t slow = unmapped_flow(tally);
    if (slow.operations < SOME && slow.bytes < BULK_BYTES)
        return 0;
    double moving = traffic_time(tally, ORIEL_CALL_UNLOCK_ALL) + moving_in_epochs(tally);
    double all = deferred_cost(tally) + cost(tally->others.routes[ORIEL_ROUTE_MAPPED], mapped);
    return moving * (cost(slow, neighbour) - cost(slow, mapped)) / all;
}

static double private_memory(const oriel_subject_t *subject, char *text)
{
    const char *remedy = subject->editable
                             ? "allocate it with MPI_Alloc_mem for the mapped route"
                             : "for the mapped route, look for an option that has the library "
                               "use MPI_Alloc_mem or MPI_Win_allocate";
    const char *heap =
        oriel_setting_value(ORIEL_SETTING_HEAP) > 0
            ? ""
            : "if it is a large block from malloc, run with oriel --share-heap; else ";
    snprintf(text, ORIEL_ADVICE_BYTES,
             "the memory is private: %s%s. %" PRIu64 " of %" PRIu64 " operations reached a "
             "neighbour by a message or a kernel copy.",
             heap, remedy, unmapped_flow(subject->tally).operations, traffic_of(subject->tally));
    return mapping_saves(subject->tally);
}

static double unmapped_memory(const oriel_subject_t *subject, char *text)
{
    snprintf(text, ORIEL_ADVICE_BYTES,
             "neighbours could not map allocated memory, so %" PRIu64 " of %" PRIu64 " operations "
             "went by a message or a kernel copy. Run oriel --info on the node for the cause.",
             unmapped_flow(subject->tally).operations, traffic_of(subject->tally));
    return mapping_saves(subject->tally);
}

/* Only puts and accumulates count: a program that fetches a value usually needs it at once. */
static double batch_updates(const oriel_subject_t *subject, char *text)
{
    const oriel_tally_t *tally = subject->tally;
    uint64_t operations = traffic_of(tally), small = 0;
    uint64_t updates = oriel_tally_sum(tally, ORIEL_CALL_PUT, ORIEL_CALL_RACCUMULATE).calls;
    uint64_t messages =
        on_routes(tally, ORIEL_ROUTE_MESSAGE, ORIEL_ROUTE_PRIVATE_MESSAGE).operations;
    oriel_usage_t completions = oriel_tally_sum(tally, ORIEL_CALL_FLUSH, ORIEL_CALL_UNLOCK_ALL);
    for (int size_class = 0; size_class < SMALL_CLASSES; size_class++)
        small += tally->others.sizes[size_class].operations;
    if (updates < MANY || 2 * updates <= operations || 2 * small <= operations ||
        2 * messages <= operations || 2 * completions.calls <= updates)
        return 0;
    snprintf(text, ORIEL_ADVICE_BYTES,
             "%" PRIu64 " flushes and unlocks completed %" PRIu64 " mostly small puts and "
             "accumulates. Each waits for a round trip: issue many updates before one flush.",
             completions.calls, updates);
    return (double)completions.time * lesser(1, oriel_share(updates, operations));
}

/* Of this wait and the next, half is taken to be inherent. */
static double lock_waits(const oriel_subject_t *subject, char *text)
{
    double waiting = time_in(subject->tally, ORIEL_CALL_LOCK, ORIEL_CALL_LOCK_ALL);
    snprintf(text, ORIEL_ADVICE_BYTES,
             "taking locks took %.0f%% of the run. Hold exclusive locks briefly, or use "
             "accumulates and atomics under one MPI_Win_lock_all.",
             100 * oriel_share((uint64_t)waiting, subject->report->run_time));
    return waiting / 2;
}

static double epoch_waits(const oriel_subject_t *subject, char *text)
{
    double meeting = time_in(subject->tally, ORIEL_CALL_FENCE, ORIEL_CALL_TEST);
    snprintf(text, ORIEL_ADVICE_BYTES,
             "fences and post/start epochs took %.0f%% of the run, which includes waiting for the "
             "slowest rank. Balance the work between them, or use fewer epochs.",
             100 * oriel_share((uint64_t)meeting, subject->report->run_time));
    return (meeting - moving_in_epochs(subject->tally)) / 2;
}

/* Time beyond a window's price is a wait for a slower rank, which would only move elsewhere. */
static double window_churn(const oriel_subject_t *subject, char *text)
{
    uint64_t frees = subject->tally->routines[ORIEL_CALL_FREE].calls;
    uint64_t each = frees / (uint64_t)subject->report->ranks;
    if (each < SOME)
        return 0;
    snprintf(text, ORIEL_ADVICE_BYTES,
             "each rank made and freed %" PRIu64 " windows. Keep them for reuse.", each);
    double making = time_in(subject->tally, ORIEL_CALL_CREATE, ORIEL_CALL_FREE);
    making -= lesser(making, (double)subject->tally->paths[ORIEL_PATH_FIRST_WINDOW].time);
    return lesser(making, (double)frees * window_price);
}

/* The few flushes that had work to wait for may hold nearly all the time. */
static double idle_flushes(const oriel_subject_t *subject, char *text)
{
    oriel_usage_t flushes =
        oriel_tally_sum(subject->tally, ORIEL_CALL_FLUSH_LOCAL, ORIEL_CALL_FLUSH_ALL);
    uint64_t operations =
        traffic_of(subject->tally) + oriel_traffic_flow(&subject->tally->own).operations;
    if (flushes.calls < MANY || flushes.calls / 10 < operations)
        return 0;
    snprintf(text, ORIEL_ADVICE_BYTES,
             "%" PRIu64 " flushes followed only %" PRIu64 " operations. Flush only the windows "
             "that have work pending.",
             flushes.calls, operations);
    return lesser((double)flushes.time, (double)(flushes.calls - operations) * idle_flush_price);
}

static double hot_target(const oriel_subject_t *subject, char *text)
{
    const oriel_report_t *report = subject->report;
    uint64_t operations = traffic_of(&report->total);
    double part = oriel_share(report->traffic_targets.items[0].flow.operations, operations);
    if (report->ranks < CROWD || operations < MANY || part <= 0.5)
        return 0;
    snprintf(text, ORIEL_ADVICE_BYTES,
             "rank %" PRIu64 " is the target of %.0f%% of the traffic among %d ranks. Spread "
             "its counters or data over more ranks.",
             report->traffic_targets.items[0].identity, 100 * part, report->ranks);
    return traffic_time(subject->tally, ORIEL_CALL_LOCK_ALL) * (part - 1.0 / report->ranks);
}

const oriel_rule_t oriel_rules[] = {
    {"private-memory", private_memory, .kinds = 1 << ORIEL_KIND_CREATED | 1 << ORIEL_KIND_DYNAMIC},
    {"unmapped-memory", unmapped_memory, .kinds = 1 << ORIEL_KIND_ALLOCATED},
    {"batch-updates", batch_updates, .needs_edit = true},
    {"lock-waits", lock_waits, .needs_edit = true},
    {"epoch-waits", epoch_waits, .needs_edit = true},
    {"window-churn", window_churn, .needs_edit = true},
    {"idle-flushes", idle_flushes, .needs_edit = true, .whole_job = true},
    {"hot-target", hot_target, .needs_edit = true, .whole_job = true},
};
const size_t oriel_rule_count = sizeof oriel_rules / sizeof *oriel_rules;
