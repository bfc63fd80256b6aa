/* The progress engine: who does the work that no call of the application is doing.
 *
 * The layers above register duties, and say what each needs. Pollers (see poller.h) and the agent
 * (agent.h) carry them out, under one lock that nobody holds while waiting. docs/architecture.md
 * draws the states. Two rules keep work from being lost:
 *
 * - Whoever releases the lock wakes the agent, unless its rest covers every need.
 * - The agent rests without a time limit only after it has armed every source and then found
 *   nothing in one more poll. It may lend a source to pollers, but then its rest ends by itself,
 *   and it polls everything. So no poller has to say that it has stopped. */
#ifndef ORIEL_UCX_PROGRESS_ENGINE_H
#define ORIEL_UCX_PROGRESS_ENGINE_H

#include "base/fairlock.h"

enum { ORIEL_DUTIES_MAX = 8 };

/* What a duty needs until further notice. The engine keeps a byte of each, with a bit per duty. */
enum {
    ORIEL_NEED_POLLS = 1,       /* every poll, as long as somebody is polling */
    ORIEL_NEED_TICKS = 1 << 8,  /* a poll in each tick, whatever the application does */
    ORIEL_NEED_AGENT = 1 << 16, /* constant attention, whatever the application does */
    ORIEL_NEED_LENT = 1 << 24   /* the engine's own: a source of requests that is lent */
};

typedef enum oriel_effort {
    ORIEL_EFFORT_QUICK,    /* one turn of a wait, which should disturb nothing */
    ORIEL_EFFORT_VISIT,    /* the application is idle or polling, so nothing should be held back */
    ORIEL_EFFORT_THOROUGH, /* the same, with time for what is slow */
    ORIEL_EFFORT_AGENT,    /* as much time, but the application may be busy adding work */
    ORIEL_EFFORT_TICK      /* the same, once in each tick */
} oriel_effort_t;

/* Its functions run under the lock, but for `peek`, and never block. */
typedef struct oriel_duty {
    /* Does what can be done now, and returns how much that was. */
    int (*poll)(oriel_effort_t effort);

    /* The rest is for a source, at which work arrives from outside. After `arm` has returned true,
     * a later arrival makes `fd` readable. An earlier one need not. */
    bool (*arm)(void);
    int fd;
    /* Optional: the rest for which it was armed is over. */
    void (*disarm)(bool was_readable);
    /* Optional, for one source: a few loads that tell whether a poll would find work. Pollers watch
     * such a source at all times, so it is never lent. */
    bool (*peek)(void);
    bool has_requests; /* other processes wait for what arrives here */

    uint32_t bit; /* set by the engine */
} oriel_duty_t;

typedef enum oriel_agent_state {
    ORIEL_AGENT_AWAKE,
    ORIEL_AGENT_DOZING, /* until a time, or an event */
    ORIEL_AGENT_ASLEEP  /* until an event */
} oriel_agent_state_t;

typedef struct oriel_rest {
    oriel_agent_state_t state;
    int64_t duration; /* of a doze */
    int count;
    oriel_duty_t *armed[ORIEL_DUTIES_MAX];
} oriel_rest_t;

typedef struct oriel_engine {
    oriel_fairlock_t lock;
    _Atomic(uint32_t) needs;
    bool (*peek)(void);
    _Atomic(int64_t) *heartbeat; /* when a poller was last there */
    atomic_uint requests;        /* served so far; a hook stays while this grows */
    _Atomic(uint32_t) lendable;  /* the sources that only a poll can look at */

    /* Under the lock. */
    uint32_t covered;            /* the needs that the agent will meet without being woken */
    uint32_t active, was_active; /* the duties that had work in this tick, and in the last */
    uint32_t with_requests;
    void (*wake)(void); /* NULL without an agent */
    int64_t nap;
    int count;
    oriel_duty_t *duties[ORIEL_DUTIES_MAX];
} oriel_engine_t;

extern ORIEL_HIDDEN oriel_engine_t oriel_engine;

#define ORIEL_ASSERT_ENGINE_LOCKED() ORIEL_ASSERT_LOCKED(&oriel_engine.lock)

/* First of all. Other processes may read `heartbeat`; `peek` is that of the source to be added. */
void oriel_engine_init(_Atomic(int64_t) *heartbeat, bool (*peek)(void));

ORIEL_INLINE void oriel_engine_lock(void)
{
    oriel_fairlock_take(&oriel_engine.lock);
}

ORIEL_INLINE bool oriel_engine_try_lock(void)
{
    return oriel_fairlock_try(&oriel_engine.lock);
}

/* Hands whatever remains to be done to the agent. */
void oriel_engine_unlock(void);
/* For a long job under the lock: lets in the threads that are waiting for it. */
void oriel_engine_share_lock(void);

/* Whether a quick poll might find work. Needs no lock. */
ORIEL_INLINE bool oriel_engine_has_work(void)
{
    return (oriel_load_relaxed(&oriel_engine.needs) & ~(0xffU * ORIEL_NEED_TICKS)) != 0 ||
           oriel_engine.peek();
}

/* Whether, for want of an agent, something would be left undone if nobody polled. Needs no lock. */
bool oriel_engine_would_strand(void);

/* The rest run under the lock. A duty lasts until the process ends. */
void oriel_duty_add(oriel_duty_t *duty);

ORIEL_INLINE void oriel_duty_note_work(const oriel_duty_t *duty)
{
    oriel_engine.active |= duty->bit;
}

/* Replaces what the duty needs with `needs`, a sum of ORIEL_NEED bits. */
ORIEL_INLINE void oriel_duty_need(const oriel_duty_t *duty, uint32_t needs)
{
    uint32_t all = duty->bit * (ORIEL_NEED_POLLS | ORIEL_NEED_TICKS | ORIEL_NEED_AGENT);
    oriel_store_relaxed(&oriel_engine.needs,
                        (oriel_load_relaxed(&oriel_engine.needs) & ~all) | duty->bit * needs);
    if (needs != 0)
        oriel_duty_note_work(duty);
}

ORIEL_INLINE void oriel_engine_note_request(void)
{
    oriel_store_relaxed(&oriel_engine.requests, oriel_load_relaxed(&oriel_engine.requests) + 1);
}

/* Polls the duties that such an effort covers, and returns how much they did. */
int oriel_engine_poll(oriel_effort_t effort);

/* For the agent. `wake` ends its present or next rest; it is called outside the lock. */
void oriel_engine_hire(void (*wake)(void));
/* Lends it the sources that have had work, so that quick polls cover them. */
void oriel_engine_stay_awake(void);
/* Lends or arms each source, and says how to rest. `has_poller` need not be true or stay true. */
oriel_rest_t oriel_engine_plan_rest(bool has_poller);
/* `readable` has a bit for each of the rest's armed sources, in their order. */
void oriel_engine_end_rest(const oriel_rest_t *rest, unsigned readable);

#endif
