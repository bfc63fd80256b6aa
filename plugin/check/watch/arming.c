#include "watch/arming.h"

#include "base/gaps.h"
#include "base/system.h"
#include "race/lock.h"
#include "race/memory.h"
#include "watch/pages.h"

/* What the kernel takes to deliver a signal and return from it. */
#define SIGNAL_COST (2 * ORIEL_MICROSECOND)
/* Enough to watch a small test in full. No credit would do that for large windows, so with those
 * the watch keeps less, and a short run is not slowed for nothing. */
#define FIRST_CREDIT (500 * ORIEL_MILLISECOND)
#define CREDIT_WHEN_LARGE (150 * ORIEL_MILLISECOND)
/* With less credit the watch pauses. */
#define LEAST_CREDIT (500 * ORIEL_MICROSECOND)
/* A shorter time between two calls is taken for a turn of a loop that waits for another rank. If
 * that earned in full, ranks could go on for ever paying for traps with each other's. */
#define SHORTEST_WORK (20 * ORIEL_MICROSECOND)

enum {
    LARGE_PAGES = 256,
    /* Work earns this part of its time, since other ranks wait for the traps too. */
    WORK_SHARE = 2,
    /* And all time earns this part. */
    WAITING_SHARE = 32,
    /* One arming may use up this part of the credit, and as much again on hot pages alone. */
    ARMING_SHARE = 4,
    LONGEST_PAUSE_DOUBLINGS = 7
};

/* This thread's time since its last call of MPI began, and how much of it was not the program's. */
static ORIEL_PER_THREAD int64_t entered_at, left_at, time_in_handlers;
/* A trap with its step, which some hypervisors make far slower. */
static int64_t step_cost = 10 * ORIEL_MICROSECOND;

static bool is_on, is_sampled, is_requested, is_requested_soon, is_paused;
static int64_t credit = FIRST_CREDIT, credit_to_resume, most_credit = FIRST_CREDIT;
static int64_t suspended_until;
/* For this arming: the time that it may take and has taken, and the traps of a cold and a hot page.
 */
static int64_t share, spent, traps_per_page[2];

void oriel_arming_start(bool samples)
{
    is_sampled = samples;
    oriel_store_field(is_on, true);
}

void oriel_arming_stop(void)
{
    oriel_store_field(is_on, false);
}

void oriel_arming_enter_call(void)
{
    int64_t now = oriel_now(), work = now - left_at - time_in_handlers;
    int64_t earned =
        (work >= SHORTEST_WORK ? work / WORK_SHARE : 0) + (now - entered_at) / WAITING_SHARE;
    int64_t room = oriel_load_field(most_credit) - oriel_load_field(credit);
    if (left_at != 0 && room > 0)
        __atomic_add_fetch(&credit, oriel_min(earned, room), __ATOMIC_RELAXED);
    entered_at = now;
}

void oriel_arming_leave_call(void)
{
    left_at = oriel_now();
    time_in_handlers = 0;
}

void oriel_arming_discount(int64_t since)
{
    time_in_handlers += oriel_now() - since + SIGNAL_COST;
}

void oriel_arming_request(void)
{
    oriel_store_field(is_requested, true);
}

void oriel_arming_request_soon(void)
{
    oriel_store_field(is_requested_soon, true);
}

static bool may_close(void)
{
    int64_t until = oriel_load_field(suspended_until);
    return oriel_load_field(is_on) && (until == 0 || oriel_now() >= until) &&
           (!oriel_load_field(is_paused) ||
            oriel_load_field(credit) >= oriel_load_field(credit_to_resume));
}

bool oriel_arming_is_due(void)
{
    return (oriel_load_field(is_requested) || oriel_load_field(oriel_memory_has_grown)) &&
           may_close();
}

bool oriel_arming_is_due_soon(void)
{
    return oriel_load_field(is_requested_soon) && oriel_arming_is_due();
}

static bool close_span(oriel_span_t *span, void *context)
{
    (void)context;
    oriel_pages_close((oriel_range_t){span->low, span->high}, true);
    return true;
}

static void share_credit(int64_t pages)
{
    int64_t one_round = pages * oriel_load_field(step_cost);
    int64_t most = oriel_max(pages < LARGE_PAGES ? FIRST_CREDIT : CREDIT_WHEN_LARGE, one_round);
    oriel_store_field(most_credit, most);
    if (oriel_load_field(credit) > most)
        oriel_store_field(credit, most);
    oriel_store_field(share, oriel_load_field(credit) / ARMING_SHARE);
    oriel_store_field(spent, 0);
    int64_t steps = share / oriel_load_field(step_cost);
    traps_per_page[false] = steps / pages;
    traps_per_page[true] = steps / oriel_max(oriel_pages_count_hot(oriel_memory_is_hot), 1);
}

void oriel_arming_arm(void)
{
    oriel_race_lock();
    if (may_close()) {
        oriel_store_field(is_paused, false);
        oriel_store_field(is_requested, false);
        oriel_store_field(is_requested_soon, false);
        oriel_store_field(oriel_memory_has_grown, false);
        oriel_pages_expect_new();
        oriel_memory_visit(close_span, NULL);
        if (is_sampled)
            share_credit(oriel_max(oriel_pages_closed(), 1));
    } else {
        oriel_pages_open(ORIEL_ALL_MEMORY);
    }
    oriel_race_unlock();
}

bool oriel_arming_wants_more(int64_t page, int traps)
{
    oriel_race_lock();
    bool matters = oriel_memory_matters(page, page + ORIEL_PAGE);
    bool has_share = !is_sampled || traps < oriel_min(ORIEL_PAGE_MOST_TRAPS,
                                                      traps_per_page[oriel_memory_is_hot(page)]);
    oriel_race_unlock();
    if (matters && !has_share) {
        oriel_gap_note(ORIEL_GAP_SAMPLED);
        oriel_arming_request();
    }
    return matters && has_share;
}

void oriel_arming_close_again(int64_t page)
{
    oriel_race_lock();
    if (may_close())
        oriel_pages_close((oriel_range_t){page, page + ORIEL_PAGE}, false);
    oriel_race_unlock();
}

static void open_everything(void)
{
    oriel_gap_note(ORIEL_GAP_SAMPLED);
    oriel_pages_open(ORIEL_ALL_MEMORY);
    oriel_arming_request();
}

/* Most pauses are short, so that a brief phase of the program is seen, and a few are long, so that
 * some armings can afford many traps. Chance keeps them from following the program's loop. */
static void pause_for_credit(int64_t now)
{
    int doublings = __builtin_ctzll(oriel_mix((uint64_t)now) | 1 << LONGEST_PAUSE_DOUBLINGS);
    oriel_store_field(credit_to_resume, 2 * LEAST_CREDIT << doublings);
    oriel_store_field(is_paused, true);
    open_everything();
}

void oriel_arming_pay(int64_t since, bool has_stepped)
{
    enum { MEMORY = 16 };
    int64_t now = oriel_now(), cost = now - since + SIGNAL_COST,
            usual = oriel_load_field(step_cost);
    time_in_handlers += cost;
    if (!is_sampled)
        return;
    if (has_stepped) /* a thread may lose its core meanwhile */
        oriel_store_field(step_cost, usual + (oriel_min(cost, 2 * usual) - usual) / MEMORY);
    int64_t before = __atomic_fetch_add(&spent, cost, __ATOMIC_RELAXED);
    int64_t limit = oriel_load_field(share);
    if (__atomic_sub_fetch(&credit, cost, __ATOMIC_RELAXED) < LEAST_CREDIT) {
        pause_for_credit(now);
    } else if (before > 2 * limit) {
        open_everything();
    } else if (before <= limit && before + cost > limit) {
        oriel_gap_note(ORIEL_GAP_SAMPLED);
        oriel_pages_open_cold(oriel_memory_is_hot);
        oriel_arming_request();
    }
}

void oriel_arming_suspend(int64_t nanoseconds)
{
    oriel_race_lock();
    oriel_store_field(suspended_until, oriel_now() + nanoseconds);
    open_everything();
    oriel_arming_request_soon();
    oriel_race_unlock();
}
