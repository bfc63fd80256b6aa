#include "progress/engine.h"

#include "progress/timing.h"

#define ALL(need) (UINT32_C(0xff) * (need))
#define EVERYTHING UINT32_MAX

oriel_engine_t oriel_engine;

static uint32_t callbacks_that_need(uint32_t need)
{
    return oriel_load_relaxed(&oriel_engine.needs) / need & 0xff;
}

static void leave_unarmed(uint32_t sources)
{
    uint32_t needs = oriel_load_relaxed(&oriel_engine.needs) & ~ALL(ORIEL_NEED_UNARMED);
    oriel_store_relaxed(&oriel_engine.needs,
                        needs | (sources & oriel_engine.with_requests) * ORIEL_NEED_UNARMED);
}

void oriel_engine_init(_Atomic(int64_t) *heartbeat, bool (*peek)(void))
{
    oriel_engine = (oriel_engine_t){.peek = peek, .heartbeat = heartbeat, .covered = EVERYTHING};
}

void oriel_engine_set_wake(void (*wake)(void))
{
    oriel_engine.wake = wake;
}

void oriel_callback_register(oriel_callback_t *callback)
{
    assert(oriel_engine.count < ORIEL_CALLBACKS_MAX);
    callback->bit = UINT32_C(1) << oriel_engine.count;
    oriel_engine.callbacks[oriel_engine.count++] = callback;
    if (callback->arm != NULL && callback->peek == NULL)
        oriel_store_relaxed(&oriel_engine.armable,
                            oriel_load_relaxed(&oriel_engine.armable) | callback->bit);
    if (callback->peek != NULL)
        oriel_engine.with_peek |= callback->bit;
    if (callback->has_requests)
        oriel_engine.with_requests |= callback->bit;
    if (oriel_engine.wake == NULL)
        leave_unarmed(oriel_load_relaxed(&oriel_engine.armable));
    /* A sleeping progress thread has not armed it. */
    oriel_callback_note_work(callback);
    oriel_engine.was_active |= callback->bit;
}

/* A source that has been used since it was armed may hold work that its descriptor does not show,
 * so the progress thread has to come back to it. */
void oriel_engine_unlock(void)
{
    uint32_t used = oriel_engine.active & oriel_load_relaxed(&oriel_engine.armable);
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

bool oriel_engine_needs_caller(void)
{
    return oriel_engine.wake == NULL && callbacks_that_need(ORIEL_NEED_THREAD) != 0;
}

static int poll_callback(const oriel_callback_t *callback, oriel_poll_mode_t mode)
{
    int done = callback->poll(mode);
    if (done > 0 && callback->peek == NULL)
        oriel_callback_note_work(callback);
    return done;
}

int oriel_engine_poll(oriel_poll_mode_t mode)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    uint32_t needs = oriel_load_relaxed(&oriel_engine.needs);
    uint32_t chosen = needs | needs / ORIEL_NEED_THREAD | needs / ORIEL_NEED_UNARMED;
    chosen = mode >= ORIEL_POLL_THOROUGH ? (UINT32_C(1) << oriel_engine.count) - 1
                                         : (chosen & 0xff) | oriel_engine.with_peek;
    int done = 0;
    for (; chosen != 0; chosen &= chosen - 1)
        done += poll_callback(oriel_engine.callbacks[__builtin_ctz(chosen)], mode);
    if (mode == ORIEL_POLL_TICK) {
        oriel_engine.was_active = oriel_engine.active;
        oriel_engine.active = 0;
    }
    return done;
}

static uint32_t busy_callbacks(void)
{
    return oriel_engine.active | oriel_engine.was_active;
}

void oriel_engine_stay_awake(void)
{
    leave_unarmed(busy_callbacks() & oriel_load_relaxed(&oriel_engine.armable));
}

/* Each arrival at an armed source takes the core from the application, so a busy source is left to
 * application threads that poll. One that nobody else waits for is left to them even while they are
 * away. */
static uint32_t sources_to_leave_unarmed(bool has_poller)
{
    uint32_t pressing = oriel_engine.with_requests | callbacks_that_need(ORIEL_NEED_THREAD);
    return busy_callbacks() & oriel_load_relaxed(&oriel_engine.armable) &
           (has_poller ? 0xff : ~pressing);
}

/* Returns whether every other source could be armed. */
static bool arm_sources(uint32_t unarmed, oriel_sleep_t *plan)
{
    for (int i = 0; i < oriel_engine.count; i++) {
        oriel_callback_t *callback = oriel_engine.callbacks[i];
        if (callback->arm == NULL || (unarmed & callback->bit) != 0)
            continue;
        /* The first try often only clears the event that woke the progress thread. */
        if (!callback->arm()) {
            poll_callback(callback, ORIEL_POLL_THREAD);
            if (!callback->arm())
                return false;
        }
        plan->armed[plan->count++] = callback;
    }
    return true;
}

/* Arming reports nothing that has arrived already. */
static int poll_after_arming(const oriel_sleep_t *plan)
{
    int done = 0;
    for (int i = 0; i < plan->count; i++)
        done += poll_callback(plan->armed[i], ORIEL_POLL_THREAD);
    return done;
}

oriel_sleep_t oriel_engine_plan_sleep(bool has_poller)
{
    oriel_sleep_t plan = {ORIEL_SLEEP_TIMED, ORIEL_ARM_RETRY, 0, {NULL}};
    uint32_t unarmed = sources_to_leave_unarmed(has_poller);
    leave_unarmed(unarmed);
    if (!arm_sources(unarmed, &plan))
        return plan;
    if (poll_after_arming(&plan) > 0) {
        plan.kind = ORIEL_SLEEP_NONE;
        return plan;
    }

    bool is_pressed =
        (callbacks_that_need(ORIEL_NEED_THREAD) | callbacks_that_need(ORIEL_NEED_UNARMED)) != 0;
    oriel_engine.backoff = is_pressed && has_poller
                               ? oriel_min(2 * oriel_engine.backoff + ORIEL_SLEEP_LEAST, ORIEL_TICK)
                               : 0;
    if (is_pressed) {
        plan.duration = oriel_max(oriel_engine.backoff, ORIEL_SLEEP_LEAST);
    } else if ((busy_callbacks() | callbacks_that_need(ORIEL_NEED_TICKS)) != 0) {
        plan.duration = ORIEL_TICK;
        oriel_engine.covered = has_poller ? EVERYTHING : ~ALL(ORIEL_NEED_THREAD);
    } else {
        plan.kind = ORIEL_SLEEP_UNTIMED;
        oriel_engine.covered = ALL(ORIEL_NEED_POLLS);
    }
    return plan;
}

void oriel_engine_end_sleep(const oriel_sleep_t *plan, unsigned readable)
{
    oriel_engine.covered = EVERYTHING;
    for (int i = 0; i < plan->count; i++)
        if (plan->armed[i]->disarm != NULL)
            plan->armed[i]->disarm((readable >> i & 1) != 0);
}
