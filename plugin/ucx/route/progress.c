#include "route/progress.h"

#include "api/stall.h"
#include "fabric/link.h"
#include "route/agent.h"
#include "route/serve.h"
#include "route/stream.h"

#include <sched.h>

enum {
    WARM_POLLS = 4096, /* empty polls that cool the service worker */
    SPINS_PER_CLOCK = 32,
    POLLS_PER_STAMP = 32,
    CROWDING_MAX = 8
};

#define ATTENDED_FOR (20 * ORIEL_MICROSECOND)
/* Each is well over a round trip: through an inbox, and over TCP. */
#define INBOX_PATIENCE (4 * ORIEL_MICROSECOND)
#define NETWORK_PATIENCE (80 * ORIEL_MICROSECOND)
/* For how long the host's hook awaits the next request of a burst, and stays in all. */
#define BURST_GAP (2 * ORIEL_MICROSECOND)
#define BURST_STAY (30 * ORIEL_MICROSECOND)
#define YIELD_AFTER (20 * ORIEL_MICROSECOND)
#define CROWDED_YIELD (5 * ORIEL_MICROSECOND)

oriel_duties_t oriel_duties;

/* Not a mutex, whose release would stall until a message just stored has reached another core. */
static atomic_bool is_locked;
static atomic_int blocked, heat;
static atomic_int crowding; /* above 0 while other threads seem to want this core */
static atomic_bool expects; /* as of the last unlock: the origin worker has something to come */
static _Atomic(oriel_urgency_t) urgency; /* as of the last unlock, for those outside the lock */

oriel_urgency_t oriel_duties_urgency(void)
{
    if (oriel_duties.unsent > 0 || oriel_duties.transfers > 0)
        return ORIEL_AT_ONCE;
    return oriel_duties.batches > 0 || oriel_duties.parked > 0 ? ORIEL_SOON : ORIEL_IDLE;
}

static bool origin_expects(void)
{
    return oriel_duties.replies > 0 || oriel_duties.transfers > 0 || oriel_duties.sends > 0;
}

static bool seize(void)
{
    return !atomic_exchange_explicit(&is_locked, true, memory_order_acquire);
}

/* A poller would take the lock straight back, so it stands aside for a thread that is blocked. */
static bool try_lock(void)
{
    return !oriel_progress_is_wanted() && seize();
}

void oriel_progress_lock(void)
{
    if (ORIEL_LIKELY(seize()))
        return;
    atomic_fetch_add(&blocked, 1);
    for (unsigned attempts = 0; oriel_peek(&is_locked) || !seize();)
        oriel_back_off(&attempts);
    atomic_fetch_sub(&blocked, 1);
}

bool oriel_progress_is_wanted(void)
{
    return oriel_peek(&blocked) > 0;
}

void oriel_progress_unlock_to_wait(void)
{
    oriel_poke(&urgency, oriel_duties_urgency());
    oriel_poke(&expects, origin_expects());
    oriel_release(&is_locked, false);
}

void oriel_progress_unlock(void)
{
    bool must_wake = oriel_agent_assign(oriel_duties_urgency());
    oriel_progress_unlock_to_wait();
    if (ORIEL_UNLIKELY(must_wake))
        oriel_agent_wake();
}

bool oriel_progress_is_warm(void)
{
    return oriel_peek(&heat) > 0;
}

int oriel_progress_poll(bool thorough)
{
    int served = oriel_link_poll_inbox(), warmth = oriel_peek(&heat);
    if (oriel_duties.unsent > 0)
        oriel_link_retry();
    if (thorough || origin_expects())
        served += oriel_link_poll_worker(ORIEL_ORIGIN);
    if (thorough || (served == 0 && (warmth > 0 || oriel_duties.sends > 0))) {
        int requests = oriel_link_poll_worker(ORIEL_SERVICE);
        oriel_poke(&heat, requests > 0 ? WARM_POLLS : warmth - (warmth > 0));
        served += requests;
    }
    if (oriel_duties.parked > 0)
        served += oriel_serve_parked();
    return served;
}

bool oriel_progress_has_work(void)
{
    return oriel_inbox_has_message(&oriel_home->inbox) ||
           (oriel_peek(&heat) | oriel_peek(&expects) | (int)oriel_peek(&urgency)) != 0;
}

bool oriel_progress_would_strand(void)
{
    return !oriel_config.agent && oriel_peek(&urgency) == ORIEL_AT_ONCE;
}

bool oriel_progress_is_attended(const oriel_home_t *home, int64_t now)
{
    int64_t age = now - oriel_peek(&home->polled);
    return age < ATTENDED_FOR && age > -ATTENDED_FOR; /* time namespaces may differ */
}

static int64_t stamp(void)
{
    int64_t now = oriel_now();
    oriel_poke(&oriel_home->polled, now);
    return now;
}

/* A lost count does no harm, and an atomic increment would slow the host's loop. */
static bool is_due(atomic_uint *count, unsigned period)
{
    unsigned next = oriel_peek(count) + 1;
    oriel_poke(count, next);
    return next % period == 0;
}

static ORIEL_OUT_OF_LINE int poll_once(bool due)
{
    bool thorough = due && !oriel_config.agent;
    int served = 0;
    if (thorough || oriel_progress_has_work()) {
        /* The host may never yield, and the agent may need this core to finish with the lock. */
        if (!try_lock()) {
            stamp();
            sched_yield();
            return 0;
        }
        if (oriel_duties.batches > 0)
            oriel_streams_send(false);
        served = oriel_progress_poll(thorough);
        if (due && oriel_duties.unsent > 0)
            oriel_link_nudge(oriel_now());
        oriel_progress_unlock();
    }
    /* Polls of the network, and long messages, are slow enough to need a stamp each. */
    if (due || served > 0 || oriel_progress_is_warm())
        stamp();
    return served;
}

/* A turn of a host's loop can take several of the inbox's round trips. A lone request does not
 * keep the host waiting, for it may well be followed by a message to the host. */
static ORIEL_OUT_OF_LINE int poll_through_burst(bool due)
{
    static _Atomic(int64_t) last_request;
    unsigned batches = oriel_peek(&oriel_batches_served);
    int served = poll_once(due);
    if (batches == oriel_peek(&oriel_batches_served))
        return served;
    int64_t start = oriel_now(), last = start;
    bool is_burst = start - oriel_peek(&last_request) < 4 * BURST_GAP;
    for (int64_t now = start; is_burst && now - last < BURST_GAP && now - start < BURST_STAY;
         now = oriel_now()) {
        if (oriel_inbox_has_message(&oriel_home->inbox)) {
            served += poll_once(false);
            last = now;
        }
    }
    oriel_poke(&last_request, last);
    return served;
}

ORIEL_INLINE int poll_if_needed(int (*poll)(bool due))
{
    static atomic_uint calls;
    bool due = is_due(&calls, POLLS_PER_STAMP);
    return ORIEL_UNLIKELY(due || oriel_progress_has_work()) ? poll(due) : 0;
}

int oriel_progress(void)
{
    return poll_if_needed(poll_once);
}

int oriel_progress_for_host(void)
{
    return poll_if_needed(poll_through_burst);
}

/* The part of waiting that is too slow for every turn. Looking at a neighbour's inbox also slows
 * the neighbour, so a wait that will end by itself must not get this far. */
static void check_on_others(int64_t now)
{
    if (try_lock()) {
        oriel_streams_send(false);
        oriel_progress_poll(true);
        oriel_link_nudge(now);
        oriel_progress_unlock();
    }
}

static int64_t patience(void)
{
    return oriel_peek(&expects) || oriel_progress_is_warm() ? NETWORK_PATIENCE : INBOX_PATIENCE;
}

void oriel_wait_glance(void)
{
    static atomic_uint glances;
    static _Atomic(int64_t) checked;
    oriel_progress();
    if (!is_due(&glances, SPINS_PER_CLOCK))
        return;
    int64_t now = stamp();
    if (now - oriel_peek(&checked) > 4 * patience()) {
        oriel_poke(&checked, now);
        check_on_others(now);
    }
}

/* A yield that takes long has let someone else run. */
static void yield(void)
{
    int64_t start = oriel_now();
    sched_yield();
    int level = oriel_peek(&crowding);
    oriel_poke(&crowding, stamp() - start > CROWDED_YIELD ? (int)oriel_min(level + 2, CROWDING_MAX)
                                                          : level - (level > 0));
}

static ORIEL_OUT_OF_LINE void wait_longer(oriel_wait_t *wait, const char *what, int rank)
{
    int64_t now = stamp();
    bool is_crowded = oriel_peek(&crowding) > CROWDING_MAX / 2;
    if (wait->since == 0)
        wait->since = wait->checked = wait->reported = now;
    if (!is_crowded && now - wait->checked < patience())
        return;
    wait->checked = now;
    check_on_others(now);
    oriel_config.host->progress();
    if (oriel_config.stall > 0 && now - wait->reported >= oriel_config.stall) {
        wait->reported = now;
        oriel_stall_report(wait, what, rank, now - wait->since);
    }
    if (is_crowded || now - wait->since >= YIELD_AFTER)
        yield();
}

void oriel_wait_step(oriel_wait_t *wait, const char *what, int rank)
{
    bool has_work = oriel_progress_has_work();
    if (has_work && try_lock()) {
        oriel_progress_poll(false);
        oriel_progress_unlock();
    } else if (has_work) {
        sched_yield();
    } else {
        oriel_pause();
    }
    /* A poll may take a system call or a long copy, and so counts for several spins. */
    wait->spins += has_work ? SPINS_PER_CLOCK / 2 : 1;
    if (ORIEL_UNLIKELY(wait->spins > SPINS_PER_CLOCK)) {
        wait->spins = 0;
        wait_longer(wait, what, rank);
    }
}

void oriel_wait_step_locked(oriel_wait_t *wait, const char *what, int rank)
{
    oriel_progress_unlock_to_wait();
    oriel_wait_step(wait, what, rank);
    oriel_progress_lock();
}

void oriel_wait_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine, void *all,
                          size_t bytes)
{
    if (comm->size == 1) {
        memcpy(all, mine, bytes);
        return;
    }
    comm->allgather(comm->context, mine, all, bytes);
    while (!comm->finished(comm->context))
        oriel_wait_step(wait, "the other ranks to make this window too", -1);
}
