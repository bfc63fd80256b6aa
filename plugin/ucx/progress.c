#include "progress.h"

#include "agent.h"
#include "link.h"
#include "serve.h"
#include "stall.h"
#include "stream.h"

#include <pthread.h>
#include <sched.h>

enum {
    WARM_POLLS = 4096, /* empty polls that cool a worker */
    SPINS_PER_CHECK = 16,
    GLANCES_PER_SWEEP = 256,
    POLLS_PER_STAMP = 8
};

#define ATTENDED_FOR (20 * ORIEL_MICROSECOND)
#define YIELD_AFTER (4 * ORIEL_MICROSECOND)

oriel_duties_t oriel_duties;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int blocked, heat[ORIEL_SIDES];
static _Atomic(oriel_urgency_t) urgency; /* as of the last unlock, for those outside the lock */

oriel_urgency_t oriel_duties_urgency(void)
{
    if (oriel_duties.unsent > 0 || oriel_duties.transfers > 0)
        return ORIEL_AT_ONCE;
    return oriel_duties.batches > 0 || oriel_duties.parked > 0 ? ORIEL_SOON : ORIEL_IDLE;
}

static bool try_lock(void)
{
    return pthread_mutex_trylock(&lock) == 0;
}

void oriel_progress_lock(void)
{
    if (ORIEL_LIKELY(try_lock()))
        return;
    atomic_fetch_add(&blocked, 1);
    pthread_mutex_lock(&lock);
    atomic_fetch_sub(&blocked, 1);
}

bool oriel_progress_is_wanted(void)
{
    return oriel_peek(&blocked) > 0;
}

void oriel_progress_unlock_to_wait(void)
{
    oriel_poke(&urgency, oriel_duties_urgency());
    pthread_mutex_unlock(&lock);
}

void oriel_progress_unlock(void)
{
    bool must_wake = oriel_agent_assign(oriel_duties_urgency());
    oriel_progress_unlock_to_wait();
    if (ORIEL_UNLIKELY(must_wake))
        oriel_agent_wake();
}

void oriel_progress_warm(oriel_side_t side)
{
    oriel_poke(&heat[side], WARM_POLLS);
}

bool oriel_progress_is_warm(oriel_side_t side)
{
    return oriel_peek(&heat[side]) > 0;
}

int oriel_progress_poll(bool thorough)
{
    int served = oriel_link_poll_inbox();
    if (oriel_duties.unsent > 0)
        oriel_link_retry();
    for (oriel_side_t side = 0; side < ORIEL_SIDES; side++) {
        int warmth = oriel_peek(&heat[side]);
        if (!thorough && (warmth == 0 || served > 0))
            continue;
        int events = oriel_link_poll_worker(side);
        if (events > 0)
            oriel_progress_warm(side);
        else if (warmth > 0)
            oriel_poke(&heat[side], warmth - 1);
        served += events;
    }
    if (oriel_duties.parked > 0)
        served += oriel_serve_parked();
    return served;
}

bool oriel_progress_has_work(void)
{
    return oriel_ring_has_message(&oriel_home->inbox) ||
           (oriel_peek(&heat[ORIEL_ORIGIN]) | oriel_peek(&heat[ORIEL_SERVICE]) |
            (int)oriel_peek(&urgency)) != 0;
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

int oriel_progress(void)
{
    static atomic_uint calls;
    bool due = is_due(&calls, POLLS_PER_STAMP), thorough = due && !oriel_config.agent;
    int served = 0;
    if ((thorough || oriel_progress_has_work()) && try_lock()) {
        if (oriel_duties.batches > 0)
            oriel_streams_send(false);
        served = oriel_progress_poll(thorough);
        if (due && oriel_duties.unsent > 0)
            oriel_link_nudge(oriel_now());
        oriel_progress_unlock();
    }
    if (due || served > 0)
        stamp();
    return served;
}

/* The part of waiting that is too slow for every turn. */
static void check_on_others(int64_t now, bool thorough)
{
    if (try_lock()) {
        oriel_streams_send(false);
        oriel_progress_poll(thorough);
        oriel_link_nudge(now);
        oriel_progress_unlock();
    }
}

void oriel_wait_glance(void)
{
    static atomic_uint glances;
    if (is_due(&glances, SPINS_PER_CHECK))
        check_on_others(stamp(), oriel_peek(&glances) % GLANCES_PER_SWEEP == 0);
    else
        oriel_progress();
}

void oriel_wait_step(oriel_wait_t *wait, const char *what, int rank)
{
    if (ORIEL_LIKELY(++wait->spins % SPINS_PER_CHECK != 0 && !wait->yields)) {
        if (oriel_progress_has_work() && try_lock()) {
            oriel_progress_poll(false);
            oriel_progress_unlock();
        } else {
            oriel_pause();
        }
        return;
    }
    int64_t now = stamp();
    check_on_others(now, wait->yields);
    oriel_config.host->progress();
    if (wait->since == 0)
        wait->since = wait->reported = now;
    if (oriel_config.stall > 0 && now - wait->reported >= oriel_config.stall) {
        wait->reported = now;
        oriel_stall_report(wait, what, rank, now - wait->since);
    }
    wait->yields = now - wait->since > YIELD_AFTER;
    if (wait->yields)
        sched_yield();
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
