#include "progress/thread.h"

#include "progress/timing.h"

/* Serves until there has been nothing for a while, or until the application polls. */
static void linger(const oriel_sleeper_t *sleeper, int64_t until_tick)
{
    for (int64_t now = oriel_now(), until = now + ORIEL_THREAD_LINGER;
         now < oriel_min(until, until_tick) &&
         now - oriel_load_relaxed(oriel_engine.heartbeat) >= ORIEL_BEAT_FRESH &&
         !oriel_load_relaxed(&sleeper->must_stop);
         now = oriel_now()) {
        if (!oriel_engine_has_work() || !oriel_engine_try_lock()) {
            oriel_pause();
            continue;
        }
        int done = oriel_engine_poll(ORIEL_POLL_QUICK);
        oriel_engine_unlock();
        if (done > 0)
            until = oriel_now() + ORIEL_THREAD_LINGER;
    }
}

void oriel_progress_loop(oriel_sleeper_t *sleeper)
{
    oriel_sleep_t plan = {ORIEL_SLEEP_NONE, 0, 0, {NULL}};
    unsigned readable = 0;
    int64_t next_tick = 0, polled = INT64_MIN / 2, own_beat = 0, worked = INT64_MIN / 2;
    while (!oriel_load_relaxed(&sleeper->must_stop)) {
        /* The lock comes first, or after a long wait for it two ticks would fall together. */
        oriel_engine_lock();
        int64_t now = oriel_now(), beat = oriel_load_relaxed(oriel_engine.heartbeat);
        polled = beat != own_beat ? beat : polled;
        bool expects_poller = now - polled < ORIEL_BEAT_STALE, is_tick = now >= next_tick;
        next_tick = is_tick ? now + ORIEL_TICK : next_tick;

        oriel_engine_end_sleep(&plan, readable);
        plan.count = 0;
        int done = oriel_engine_poll(is_tick ? ORIEL_POLL_TICK : ORIEL_POLL_THREAD);
        bool is_burst = done > 0 && now - worked < ORIEL_THREAD_BURST;
        worked = done > 0 ? now : worked;
        if (is_burst && !expects_poller) {
            oriel_engine_stay_awake();
            oriel_engine_unlock();
            linger(sleeper, next_tick);
            worked = oriel_now();
            continue;
        }
        plan = oriel_engine_plan_sleep(now - polled < ORIEL_BEAT_RECENT);
        oriel_engine_unlock();

        /* The application has no heartbeat while this thread has its core, so this one beats for
         * it. Neighbours would otherwise ring the doorbell. */
        now = oriel_now();
        if (expects_poller && atomic_compare_exchange_strong(oriel_engine.heartbeat, &beat, now))
            own_beat = now;
        if (plan.duration == ORIEL_TICK)
            plan.duration = oriel_max(next_tick - now, 0);
        readable = plan.kind == ORIEL_SLEEP_NONE ? 0 : sleeper->sleep(&plan);
    }
}
