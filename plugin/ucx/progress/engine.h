/* The progress engine runs the work that no call of the application is doing.
 *
 * The layers above register callbacks, and say how often each needs to be polled. A callback at
 * which work arrives from outside, such as a UCP worker, is an event source. Application threads
 * (wait.h) and the progress thread (thread.h) poll the callbacks, under one lock that nobody holds
 * while waiting. Two rules keep work from being lost:
 *
 * - Whoever releases the lock wakes the progress thread, unless its sleep will end soon enough for
 *   every callback.
 * - The thread sleeps without a timeout only after it has armed every source, and then found
 * nothing in one more poll. While the application polls a busy source, the thread leaves that
 * unarmed so as not to be woken, and sleeps with a timeout. So the application never has to say
 * that it stopped. */
#ifndef ORIEL_UCX_PROGRESS_ENGINE_H
#define ORIEL_UCX_PROGRESS_ENGINE_H

#include "base/fairlock.h"

enum { ORIEL_CALLBACKS_MAX = 8 };

/* What a callback needs until further notice. The engine keeps a byte of each, with a bit per
 * callback. */
enum {
    ORIEL_NEED_POLLS = 1,        /* every poll, as long as somebody is polling */
    ORIEL_NEED_TICKS = 1 << 8,   /* a poll in each tick, whatever the application does */
    ORIEL_NEED_THREAD = 1 << 16, /* constant attention, whatever the application does */
    ORIEL_NEED_UNARMED = 1 << 24 /* the engine's own: a source of requests that is left unarmed */
};

/* Who polls, and how much time there is. From ORIEL_POLL_THOROUGH on, every callback runs. */
typedef enum oriel_poll_mode {
    ORIEL_POLL_QUICK,    /* one turn of a wait, which should disturb nothing */
    ORIEL_POLL_IDLE,     /* the application is idle or polling, so nothing should be held back */
    ORIEL_POLL_THOROUGH, /* the same, with time for what is slow */
    ORIEL_POLL_THREAD,   /* the progress thread; the application may be busy adding work */
    ORIEL_POLL_TICK      /* the same, once in each tick */
} oriel_poll_mode_t;

/* Its functions run under the lock, but for `peek`, and never block. */
typedef struct oriel_callback {
    /* Does what can be done now, and returns how much that was. */
    int (*poll)(oriel_poll_mode_t mode);

    /* The rest is for an event source. After `arm` has returned true, a later arrival makes `fd`
     * readable. An earlier one need not. */
    bool (*arm)(void);
    int fd;
    /* Optional: the sleep for which it was armed is over. */
    void (*disarm)(bool was_readable);
    /* Optional, for one source: a few loads that tell whether a poll would find work. That is so
     * cheap that every poll covers the source. */
    bool (*peek)(void);
    bool has_requests; /* other processes wait for what arrives here */

    uint32_t bit; /* set by the engine */
} oriel_callback_t;

typedef enum oriel_sleep_kind {
    ORIEL_SLEEP_NONE,
    ORIEL_SLEEP_TIMED,  /* until a time, or an event */
    ORIEL_SLEEP_UNTIMED /* until an event */
} oriel_sleep_kind_t;

typedef struct oriel_sleep {
    oriel_sleep_kind_t kind;
    int64_t duration;
    int count;
    oriel_callback_t *armed[ORIEL_CALLBACKS_MAX];
} oriel_sleep_t;

typedef struct oriel_engine {
    oriel_fairlock_t lock;
    _Atomic(uint32_t) needs;
    bool (*peek)(void);
    _Atomic(int64_t) *heartbeat; /* when an application thread last polled */
    atomic_uint requests;        /* served so far; a hook stays while this grows */
    _Atomic(uint32_t) armable;   /* the sources that have no `peek` */

    /* Under the lock. */
    uint32_t covered; /* the needs that the progress thread will meet without being woken */
    uint32_t active, was_active; /* the callbacks that had work in this tick, and in the last */
    uint32_t with_requests, with_peek;
    void (*wake)(void); /* NULL without a progress thread */
    int64_t backoff;    /* the last timeout, which doubles while the application keeps polling */
    int count;
    oriel_callback_t *callbacks[ORIEL_CALLBACKS_MAX];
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

/* Hands whatever remains to be done to the progress thread. */
void oriel_engine_unlock(void);
/* For a long job under the lock: lets in the threads that are waiting for it. */
void oriel_engine_share_lock(void);

/* Whether a quick poll might find work. Needs no lock. */
ORIEL_INLINE bool oriel_engine_has_work(void)
{
    return (oriel_load_relaxed(&oriel_engine.needs) & ~(0xffU * ORIEL_NEED_TICKS)) != 0 ||
           oriel_engine.peek();
}

/* Whether, for want of a progress thread, something would be left undone if nobody polled. Needs no
 * lock. */
bool oriel_engine_needs_caller(void);

/* The rest run under the lock. A callback lasts until the process ends. */
void oriel_callback_register(oriel_callback_t *callback);

ORIEL_INLINE void oriel_callback_note_work(const oriel_callback_t *callback)
{
    oriel_engine.active |= callback->bit;
}

/* Replaces what the callback needs with `needs`, a sum of ORIEL_NEED bits. */
ORIEL_INLINE void oriel_callback_set_needs(const oriel_callback_t *callback, uint32_t needs)
{
    uint32_t all = callback->bit * (ORIEL_NEED_POLLS | ORIEL_NEED_TICKS | ORIEL_NEED_THREAD);
    oriel_store_relaxed(&oriel_engine.needs,
                        (oriel_load_relaxed(&oriel_engine.needs) & ~all) | callback->bit * needs);
    if (needs != 0)
        oriel_callback_note_work(callback);
}

ORIEL_INLINE void oriel_engine_note_request(void)
{
    oriel_store_relaxed(&oriel_engine.requests, oriel_load_relaxed(&oriel_engine.requests) + 1);
}

/* Polls the callbacks that such a mode covers, and returns how much they did. */
int oriel_engine_poll(oriel_poll_mode_t mode);

/* For the progress thread. `wake` ends its present or next sleep; it is called outside the lock. */
void oriel_engine_set_wake(void (*wake)(void));
/* Leaves the sources that have had work unarmed, so that quick polls cover them. */
void oriel_engine_stay_awake(void);
/* Arms the sources, and says how to sleep. `has_poller`, that an application thread polls, need not
 * be true or stay true. */
oriel_sleep_t oriel_engine_plan_sleep(bool has_poller);
/* `readable` has a bit for each of the plan's armed sources, in their order. */
void oriel_engine_end_sleep(const oriel_sleep_t *plan, unsigned readable);

#endif
