#include "progress/wait.h"

#include "base/config.h"
#include "progress/timing.h"

#include <sched.h>

enum { CROWDING_MAX = 8 };

static atomic_uint calls;
static _Atomic(int64_t) last_thorough, last_request;
static atomic_int crowding; /* above 0 while other threads seem to want this core */
static oriel_stall_fn *explain_stall;

void oriel_wait_on_stall(oriel_stall_fn *explain)
{
    explain_stall = explain;
}

bool oriel_heartbeat_is_fresh(const _Atomic(int64_t) *heartbeat, int64_t now)
{
    int64_t age = now - oriel_load_relaxed(heartbeat);
    return age < ORIEL_BEAT_FRESH && age > -ORIEL_BEAT_FRESH; /* time namespaces may differ */
}

static int64_t beat(void)
{
    int64_t now = oriel_now();
    oriel_store_relaxed(oriel_engine.heartbeat, now);
    return now;
}

/* Whether quick polls include a source that takes a system call, or a network's round trip. */
static bool polls_network(void)
{
    uint32_t needs = oriel_load_relaxed(&oriel_engine.needs);
    return ((needs | needs / ORIEL_NEED_UNARMED) & oriel_load_relaxed(&oriel_engine.armable)) != 0;
}

static int64_t waiter_patience(void)
{
    return polls_network() ? ORIEL_PATIENCE_NETWORK : ORIEL_PATIENCE_SHM;
}

static int try_poll(oriel_poll_mode_t mode)
{
    /* The host may never yield, and the holder may need this core to finish with the lock. */
    if (!oriel_engine_try_lock()) {
        sched_yield();
        return 0;
    }
    int done = oriel_engine_poll(mode);
    oriel_engine_unlock();
    return done;
}

/* A lost count does no harm, and an atomic increment would slow the host's loop. */
ORIEL_INLINE bool beat_is_due(void)
{
    unsigned count = oriel_load_relaxed(&calls) + 1;
    oriel_store_relaxed(&calls, count);
    return count % ORIEL_POLLS_PER_BEAT == 0;
}

static bool has_slow_callbacks(void)
{
    return (oriel_load_relaxed(&oriel_engine.needs) | oriel_load_relaxed(&oriel_engine.armable)) !=
           0;
}

static ORIEL_OUT_OF_LINE int poll_once(bool is_due, int64_t patience)
{
    if (is_due) {
        int64_t now = beat();
        if (has_slow_callbacks() && now - oriel_load_relaxed(&last_thorough) >= patience) {
            oriel_store_relaxed(&last_thorough, now);
            return try_poll(ORIEL_POLL_THOROUGH);
        }
        if (!oriel_engine_has_work())
            return 0;
    }
    int done = try_poll(ORIEL_POLL_IDLE);
    if (done > 0 || polls_network()) /* either is slow enough to need a beat of its own */
        beat();
    return done;
}

int oriel_progress(void)
{
    bool is_due = beat_is_due();
    return ORIEL_UNLIKELY(is_due || oriel_engine_has_work())
               ? poll_once(is_due, ORIEL_PATIENCE_CALL)
               : 0;
}

void oriel_progress_for_test(void)
{
    bool is_due = beat_is_due();
    if (is_due || oriel_engine_has_work())
        poll_once(is_due, 4 * waiter_patience());
}

/* Looks many times, since a request that comes while the clock is read must wait for that. */
static bool work_comes(void)
{
    for (int looks = 0; looks < ORIEL_POLLS_PER_BEAT; looks++)
        if (oriel_engine_has_work())
            return true;
    return false;
}

/* Returns whether another request came. */
static bool stay_for_burst(int64_t start, int64_t gap, int *done)
{
    unsigned requests = oriel_load_relaxed(&oriel_engine.requests);
    int64_t last = start;
    for (int64_t now = start; now - last < gap && now - start < ORIEL_HOOK_STAY * gap;) {
        int more = work_comes() ? poll_once(false, 0) : 0;
        now = oriel_now();
        *done += more;
        last = more > 0 ? now : last;
    }
    oriel_store_relaxed(&last_request, last);
    return requests != oriel_load_relaxed(&oriel_engine.requests);
}

/* A turn of a host's loop can take several round trips through shared memory, or a good part of one
 * over TCP. But what follows a request may well be a message to the host, so the hook stays only if
 * the last came just before, and ever more rarely while staying brings nothing. */
static ORIEL_OUT_OF_LINE int poll_through_burst(bool is_due)
{
    enum { DOUBTS_MAX = 63 };
    static atomic_int doubts, to_skip;
    unsigned requests = oriel_load_relaxed(&oriel_engine.requests);
    int done = poll_once(is_due, ORIEL_PATIENCE_CALL);
    if (requests == oriel_load_relaxed(&oriel_engine.requests))
        return done;
    int64_t now = oriel_now(), gap = polls_network() ? ORIEL_HOOK_GAP_NETWORK : ORIEL_HOOK_GAP_SHM;
    bool is_burst = now - oriel_load_relaxed(&last_request) < 4 * gap;
    oriel_store_relaxed(&last_request, now);
    if (oriel_load_relaxed(&to_skip) > 0) {
        oriel_store_relaxed(&to_skip, oriel_load_relaxed(&to_skip) - 1);
    } else if (is_burst) {
        bool has_paid = stay_for_burst(now, gap, &done);
        oriel_store_relaxed(
            &doubts,
            has_paid ? 0 : (int)oriel_min(2 * oriel_load_relaxed(&doubts) + 1, DOUBTS_MAX));
        oriel_store_relaxed(&to_skip, oriel_load_relaxed(&doubts));
    }
    return done;
}

int oriel_progress_for_host(void)
{
    bool is_due = beat_is_due();
    return ORIEL_UNLIKELY(is_due || oriel_engine_has_work()) ? poll_through_burst(is_due) : 0;
}

static void yield(void)
{
    int64_t start = oriel_now();
    sched_yield();
    int level = oriel_load_relaxed(&crowding);
    oriel_store_relaxed(&crowding, beat() - start > ORIEL_YIELD_CROWDED
                                       ? (int)oriel_min(level + 2, CROWDING_MAX)
                                       : level - (level > 0));
}

/* The part of waiting that is too slow for every turn, and that slows a neighbour by looking at its
 * memory. A wait that will end by itself must not get this far. */
static ORIEL_OUT_OF_LINE void wait_longer(oriel_wait_t *wait, const char *what, int rank)
{
    int64_t now = beat();
    bool is_crowded = oriel_load_relaxed(&crowding) > CROWDING_MAX / 2;
    if (wait->since == 0)
        wait->since = wait->checked = wait->reported = now;
    if (!is_crowded && now - wait->checked < waiter_patience())
        return;
    wait->checked = now;
    try_poll(ORIEL_POLL_THOROUGH);
    oriel_config.host->progress();
    if (oriel_config.stall > 0 && now - wait->reported >= oriel_config.stall) {
        wait->reported = now;
        explain_stall(wait, what, rank, now - wait->since);
    }
    if (is_crowded || now - wait->since >= ORIEL_YIELD_AFTER)
        yield();
}

void oriel_wait_step(oriel_wait_t *wait, const char *what, int rank)
{
    ORIEL_ASSERT_UNLOCKED(&oriel_engine.lock);
    bool has_work = oriel_engine_has_work();
    if (has_work)
        try_poll(ORIEL_POLL_QUICK);
    else
        oriel_pause();
    /* A poll may take a system call or a long copy, and so counts for several spins. */
    wait->spins += has_work ? ORIEL_POLLS_PER_BEAT / 2 : 1;
    if (ORIEL_UNLIKELY(wait->spins > ORIEL_POLLS_PER_BEAT)) {
        wait->spins = 0;
        wait_longer(wait, what, rank);
    }
}

void oriel_wait_step_locked(oriel_wait_t *wait, const char *what, int rank)
{
    oriel_engine_unlock();
    oriel_wait_step(wait, what, rank);
    oriel_engine_lock();
}
