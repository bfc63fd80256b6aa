#include "progress/agent.h"

#include "progress/pace.h"

/* Serves until there has been nothing for a while, or until a poller takes over. */
static void linger(const oriel_bed_t *bed, int64_t until_tick)
{
    for (int64_t now = oriel_now(), until = now + ORIEL_AGENT_LINGER;
         now < oriel_min(until, until_tick) &&
         now - oriel_load_relaxed(oriel_engine.heartbeat) >= ORIEL_BEAT_FRESH &&
         !oriel_load_relaxed(&bed->must_stop);
         now = oriel_now()) {
        if (!oriel_engine_has_work() || !oriel_engine_try_lock()) {
            oriel_pause();
            continue;
        }
        int done = oriel_engine_poll(ORIEL_EFFORT_QUICK);
        oriel_engine_unlock();
        if (done > 0)
            until = oriel_now() + ORIEL_AGENT_LINGER;
    }
}

void oriel_agent_run(oriel_bed_t *bed)
{
    oriel_rest_t rest = {ORIEL_AGENT_AWAKE, 0, 0, {NULL}};
    unsigned readable = 0;
    int64_t next_tick = 0, polled = INT64_MIN / 2, own_beat = 0, worked = INT64_MIN / 2;
    while (!oriel_load_relaxed(&bed->must_stop)) {
        int64_t now = oriel_now(), beat = oriel_load_relaxed(oriel_engine.heartbeat);
        polled = beat != own_beat ? beat : polled;
        bool expects_poller = now - polled < ORIEL_BEAT_STALE, is_tick = now >= next_tick;
        next_tick = is_tick ? now + ORIEL_TICK : next_tick;

        oriel_engine_lock();
        oriel_engine_end_rest(&rest, readable);
        rest.count = 0;
        int done = oriel_engine_poll(is_tick ? ORIEL_EFFORT_TICK : ORIEL_EFFORT_AGENT);
        bool is_burst = done > 0 && now - worked < ORIEL_AGENT_BURST;
        worked = done > 0 ? now : worked;
        if (is_burst && !expects_poller) {
            oriel_engine_stay_awake();
            oriel_engine_unlock();
            linger(bed, next_tick);
            worked = oriel_now();
            continue;
        }
        rest = oriel_engine_plan_rest(now - polled < ORIEL_BEAT_RECENT);
        oriel_engine_unlock();

        /* A poller has no heartbeat while the agent has its core, and neighbours would ring. */
        now = oriel_now();
        if (expects_poller && atomic_compare_exchange_strong(oriel_engine.heartbeat, &beat, now))
            own_beat = now;
        if (rest.duration == ORIEL_TICK)
            rest.duration = oriel_max(next_tick - now, 0);
        readable = rest.state == ORIEL_AGENT_AWAKE ? 0 : bed->rest(&rest);
    }
}
