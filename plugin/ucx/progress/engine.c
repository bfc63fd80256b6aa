#include "progress/engine.h"

#include "progress/pace.h"

#define ALL(need) (UINT32_C(0xff) * (need))
#define EVERYTHING UINT32_MAX

oriel_engine_t oriel_engine;

static uint32_t duties_that_need(uint32_t need)
{
    return oriel_load_relaxed(&oriel_engine.needs) / need & 0xff;
}

static void lend(uint32_t sources)
{
    uint32_t needs = oriel_load_relaxed(&oriel_engine.needs) & ~ALL(ORIEL_NEED_LENT);
    oriel_store_relaxed(&oriel_engine.needs,
                        needs | (sources & oriel_engine.with_requests) * ORIEL_NEED_LENT);
}

void oriel_engine_init(_Atomic(int64_t) *heartbeat, bool (*peek)(void))
{
    oriel_engine = (oriel_engine_t){.peek = peek, .heartbeat = heartbeat, .covered = EVERYTHING};
}

void oriel_engine_hire(void (*wake)(void))
{
    oriel_engine.wake = wake;
}

void oriel_duty_add(oriel_duty_t *duty)
{
    duty->bit = UINT32_C(1) << oriel_engine.count;
    oriel_engine.duties[oriel_engine.count++] = duty;
    if (duty->arm != NULL && duty->peek == NULL)
        oriel_store_relaxed(&oriel_engine.lendable,
                            oriel_load_relaxed(&oriel_engine.lendable) | duty->bit);
    if (duty->has_requests)
        oriel_engine.with_requests |= duty->bit;
    if (oriel_engine.wake == NULL)
        lend(oriel_load_relaxed(&oriel_engine.lendable));
    /* A sleeping agent has not armed it. */
    oriel_duty_note_work(duty);
    oriel_engine.was_active |= duty->bit;
}

/* A source that has been used since it was armed may hold work that its descriptor does not show,
 * so the agent has to come back to it. */
void oriel_engine_unlock(void)
{
    uint32_t used = oriel_engine.active & oriel_load_relaxed(&oriel_engine.lendable);
    uint32_t needs = oriel_load_relaxed(&oriel_engine.needs) | used * ORIEL_NEED_TICKS;
    if (ORIEL_LIKELY((needs & ~oriel_engine.covered) == 0)) {
        oriel_fairlock_release(&oriel_engine.lock);
        return;
    }
    void (*wake)(void) = oriel_engine.wake;
    oriel_engine.covered = EVERYTHING;
    oriel_fairlock_release(&oriel_engine.lock);
    wake();
}

void oriel_engine_share_lock(void)
{
    if (ORIEL_LIKELY(!oriel_fairlock_is_wanted(&oriel_engine.lock)))
        return;
    oriel_engine_unlock();
    oriel_fairlock_queue(&oriel_engine.lock);
}

bool oriel_engine_would_strand(void)
{
    return oriel_engine.wake == NULL && duties_that_need(ORIEL_NEED_AGENT) != 0;
}

static int poll_duty(const oriel_duty_t *duty, oriel_effort_t effort)
{
    int done = duty->poll(effort);
    if (done > 0 && duty->peek == NULL)
        oriel_duty_note_work(duty);
    return done;
}

int oriel_engine_poll(oriel_effort_t effort)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    uint32_t needs = oriel_load_relaxed(&oriel_engine.needs);
    uint32_t chosen = needs | needs / ORIEL_NEED_AGENT | needs / ORIEL_NEED_LENT;
    int done = 0;
    for (int i = 0; i < oriel_engine.count; i++) {
        const oriel_duty_t *duty = oriel_engine.duties[i];
        if (effort >= ORIEL_EFFORT_THOROUGH || (chosen & duty->bit) != 0 || duty->peek != NULL)
            done += poll_duty(duty, effort);
    }
    if (effort == ORIEL_EFFORT_TICK) {
        oriel_engine.was_active = oriel_engine.active;
        oriel_engine.active = 0;
    }
    return done;
}

static uint32_t busy_duties(void)
{
    return oriel_engine.active | oriel_engine.was_active;
}

void oriel_engine_stay_awake(void)
{
    lend(busy_duties() & oriel_load_relaxed(&oriel_engine.lendable));
}

/* Each arrival at an armed source takes the core from the application, so a busy source is left to
 * pollers. One that nobody else waits for is left to them even while they are away. */
static uint32_t sources_to_lend(bool has_poller)
{
    uint32_t pressing = oriel_engine.with_requests | duties_that_need(ORIEL_NEED_AGENT);
    return busy_duties() & oriel_load_relaxed(&oriel_engine.lendable) &
           (has_poller ? 0xff : ~pressing);
}

/* Returns whether every source that is not lent could be armed. */
static bool arm_sources(uint32_t lent, oriel_rest_t *rest)
{
    for (int i = 0; i < oriel_engine.count; i++) {
        oriel_duty_t *duty = oriel_engine.duties[i];
        if (duty->arm == NULL || (lent & duty->bit) != 0)
            continue;
        /* The first try often only clears the event that woke the agent. */
        if (!duty->arm()) {
            poll_duty(duty, ORIEL_EFFORT_AGENT);
            if (!duty->arm())
                return false;
        }
        rest->armed[rest->count++] = duty;
    }
    return true;
}

/* Arming reports nothing that has arrived already. */
static int poll_after_arming(const oriel_rest_t *rest)
{
    int done = 0;
    for (int i = 0; i < rest->count; i++)
        done += poll_duty(rest->armed[i], ORIEL_EFFORT_AGENT);
    return done;
}

oriel_rest_t oriel_engine_plan_rest(bool has_poller)
{
    oriel_rest_t rest = {ORIEL_AGENT_DOZING, ORIEL_BLINK, 0, {NULL}};
    uint32_t lent = sources_to_lend(has_poller);
    lend(lent);
    if (!arm_sources(lent, &rest))
        return rest;
    if (poll_after_arming(&rest) > 0) {
        rest.state = ORIEL_AGENT_AWAKE;
        return rest;
    }

    bool is_pressed = (duties_that_need(ORIEL_NEED_AGENT) | duties_that_need(ORIEL_NEED_LENT)) != 0;
    oriel_engine.nap =
        is_pressed && has_poller ? oriel_min(2 * oriel_engine.nap + ORIEL_NAP, ORIEL_TICK) : 0;
    if (is_pressed) {
        rest.duration = oriel_max(oriel_engine.nap, ORIEL_NAP);
    } else if ((busy_duties() | duties_that_need(ORIEL_NEED_TICKS)) != 0) {
        rest.duration = ORIEL_TICK;
        oriel_engine.covered = has_poller ? EVERYTHING : ~ALL(ORIEL_NEED_AGENT);
    } else {
        rest.state = ORIEL_AGENT_ASLEEP;
        oriel_engine.covered = ALL(ORIEL_NEED_POLLS);
    }
    return rest;
}

void oriel_engine_end_rest(const oriel_rest_t *rest, unsigned readable)
{
    oriel_engine.covered = EVERYTHING;
    for (int i = 0; i < rest->count; i++)
        if (rest->armed[i]->disarm != NULL)
            rest->armed[i]->disarm((readable >> i & 1) != 0);
}
