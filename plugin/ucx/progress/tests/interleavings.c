/* The engine's hand-overs, with its real code under scheduler.h and no UCX. Sources behave as the
 * worst real one does: arming reports nothing that has arrived already.
 *
 *   engine_interleavings [SEEDS] */
#include "scheduler.h"

#include "base/config.h"
#include "progress/thread.h"
#include "progress/wait.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { REQUESTS, REPLIES, INBOX, SOURCES, BATCHES = SOURCES, SENDS, DUTIES };

typedef struct world {
    int work[DUTIES];
    bool is_armed[SOURCES], is_readable[SOURCES];
    bool is_woken, is_asleep;
    _Atomic(int64_t) heartbeat;
    oriel_sleep_t plan;
    oriel_sleeper_t sleeper;
    int progress_thread, outsider, callers[2];
    int turns_taken; /* of the lock, by the thread that hogs it */
    const char *fault;
} world_t;

oriel_config_t oriel_config;
static world_t world;
static oriel_callback_t callbacks[DUTIES];

static int drain(int callback)
{
    sim_step();
    int done = world.work[callback];
    world.work[callback] = 0;
    sim_step();
    return done;
}

static bool arm(int source)
{
    sim_step();
    bool had_event = world.is_readable[source];
    world.is_readable[source] = false;
    world.is_armed[source] = !had_event;
    sim_step();
    return !had_event;
}

#define DEFINE_SOURCE(name, source)                                                                \
    static int poll_##name(oriel_poll_mode_t mode)                                                 \
    {                                                                                              \
        (void)mode;                                                                                \
        return drain(source);                                                                      \
    }                                                                                              \
    static bool arm_##name(void)                                                                   \
    {                                                                                              \
        return arm(source);                                                                        \
    }
DEFINE_SOURCE(requests, REQUESTS)
DEFINE_SOURCE(replies, REPLIES)
DEFINE_SOURCE(inbox, INBOX)

static bool peek_inbox(void)
{
    sim_step();
    return world.work[INBOX] > 0;
}

/* Batches go in a tick or when the application polls. */
static int poll_batches(oriel_poll_mode_t mode)
{
    if (mode != ORIEL_POLL_QUICK && mode != ORIEL_POLL_THREAD) {
        drain(BATCHES);
        oriel_callback_set_needs(&callbacks[BATCHES], 0);
    }
    return 0;
}

/* A send moves by one step in some polls, and signals nothing. */
static int poll_sends(oriel_poll_mode_t mode)
{
    (void)mode;
    if (world.work[SENDS] > 0 && sim_pick(2) == 0 && --world.work[SENDS] == 0)
        oriel_callback_set_needs(&callbacks[SENDS], 0);
    return 0;
}

static unsigned readable_sources(void)
{
    unsigned readable = 0;
    for (int i = 0; i < world.plan.count; i++)
        readable |= (unsigned)world.is_readable[world.plan.armed[i] - callbacks] << i;
    return readable;
}

static unsigned take_sleep(const oriel_sleep_t *plan)
{
    int64_t until = plan->kind == ORIEL_SLEEP_UNTIMED ? INT64_MAX : sim_now() + plan->duration;
    world.plan = *plan;
    world.is_asleep = true;
    while (!world.is_woken && readable_sources() == 0 && sim_now() < until)
        sim_yield();
    world.is_asleep = world.is_woken = false;
    return readable_sources();
}

static void wake(void)
{
    sim_step();
    world.is_woken = true;
}

static void run_progress_thread(void)
{
    oriel_progress_loop(&world.sleeper);
}

static void pass_time(void)
{
    for (int turns = sim_pick(1 << sim_pick(9)); turns > 0; turns--)
        sim_yield();
}

static void arrive(int source)
{
    world.work[source]++;
    world.is_readable[source] |= world.is_armed[source];
    world.is_armed[source] = false;
}

static void send_from_outside(void)
{
    for (int messages = sim_pick(6); messages >= 0; messages--) {
        pass_time();
        arrive(sim_pick(SOURCES));
    }
}

static void leave_work(int callback)
{
    oriel_engine_lock();
    world.work[callback] += 1 + sim_pick(3);
    oriel_callback_set_needs(&callbacks[callback], callback == SENDS
                                                       ? ORIEL_NEED_THREAD
                                                       : ORIEL_NEED_POLLS | ORIEL_NEED_TICKS);
    oriel_engine_unlock();
}

/* It polls, waits, leaves work behind and computes, and in the end just goes away. */
static void call_at_random(void)
{
    oriel_wait_t wait = {.call = "test"};
    for (int calls = sim_pick(5); calls > 0; calls--) {
        int kind = sim_pick(5);
        if (kind < 2)
            leave_work(BATCHES + kind);
        for (int polls = kind < 2 ? 0 : sim_pick(40); polls > 0; polls--) {
            if (kind == 2)
                oriel_wait_step(&wait, "nothing", -1);
            else
                (kind == 3 ? oriel_progress : oriel_progress_for_host)();
        }
        pass_time();
    }
}

static void do_nothing(void) {}

static void set_up(uint64_t seed)
{
    static const oriel_host_t host = {.progress = do_nothing};
    oriel_config.host = &host;
    sim_start(seed);
    world = (world_t){.sleeper.sleep = take_sleep};
    callbacks[REQUESTS] = (oriel_callback_t){poll_requests, arm_requests, .has_requests = true};
    callbacks[REPLIES] = (oriel_callback_t){poll_replies, .arm = arm_replies};
    callbacks[INBOX] = (oriel_callback_t){poll_inbox, arm_inbox, .peek = peek_inbox};
    callbacks[BATCHES] = (oriel_callback_t){.poll = poll_batches};
    callbacks[SENDS] = (oriel_callback_t){.poll = poll_sends};
    oriel_engine_init(&world.heartbeat, peek_inbox);
    oriel_engine_set_wake(wake);
    for (int i = 0; i < DUTIES; i++)
        oriel_callback_register(&callbacks[i]);
    world.progress_thread = sim_spawn(run_progress_thread);
    world.outsider = sim_spawn(send_from_outside);
}

static bool all_is_done(void)
{
    for (int i = 0; i < DUTIES; i++)
        if (world.work[i] > 0)
            return false;
    return sim_has_ended(world.outsider);
}

static bool thread_sleeps_for_good(void)
{
    return world.is_asleep && world.plan.kind == ORIEL_SLEEP_UNTIMED && !world.is_woken &&
           readable_sources() == 0;
}

static bool all_is_still(void)
{
    return sim_has_ended(world.outsider) && sim_has_ended(world.callers[0]) &&
           sim_has_ended(world.callers[1]) && thread_sleeps_for_good();
}

static const char *nothing_is_left_when_all_have_gone(void)
{
    world.callers[0] = sim_spawn(call_at_random);
    world.callers[1] = sim_spawn(call_at_random);
    if (!sim_run(all_is_still))
        return "the progress thread never went to sleep";
    return all_is_done() ? NULL : "the progress thread sleeps, and work is left";
}

static void claim_to_poll(void)
{
    leave_work(BATCHES);
    for (world.turns_taken = 1;; sim_yield())
        world.heartbeat = sim_now();
}

static bool poller_has_begun_and_all_is_done(void)
{
    return world.turns_taken > 0 && all_is_done();
}

static const char *a_false_heartbeat_strands_nothing(void)
{
    sim_spawn(claim_to_poll);
    return sim_run(poller_has_begun_and_all_is_done) ? NULL
                                                     : "the progress thread trusted a heartbeat";
}

static void poll_for_ever(void)
{
    leave_work(BATCHES + sim_pick(2));
    for (world.turns_taken = 1;; sim_yield()) {
        oriel_progress();
        if (world.is_asleep && sim_pick(50) == 0)
            sim_suspend(world.progress_thread);
    }
}

static const char *a_poller_serves_every_source(void)
{
    sim_spawn(poll_for_ever);
    return sim_run(poller_has_begun_and_all_is_done) ? NULL : "a poller passed over a source";
}

static void hog_the_lock(void)
{
    for (;;) {
        oriel_engine_lock();
        world.turns_taken += oriel_engine.lock.tickets != oriel_engine.lock.admitted;
        oriel_engine_unlock();
    }
}

static void take_one_turn(void)
{
    oriel_engine_lock();
    /* The first may have begun just before this thread joined the queue. */
    if (world.turns_taken > ORIEL_OVERTAKES_MAX + 1)
        world.fault = "a thread was overtaken too often";
    oriel_engine_unlock();
}

static bool turn_is_taken(void)
{
    return sim_has_ended(world.callers[0]);
}

static const char *threads_take_turns(void)
{
    sim_suspend(world.progress_thread);
    world.callers[0] = sim_spawn(take_one_turn);
    sim_spawn(hog_the_lock);
    return sim_run(turn_is_taken) ? world.fault : "a thread never got the lock";
}

int main(int argc, char **argv)
{
    const char *(*const scenarios[])(void) = {
        nothing_is_left_when_all_have_gone, nothing_is_left_when_all_have_gone,
        a_false_heartbeat_strands_nothing, a_poller_serves_every_source, threads_take_turns};
    uint64_t seeds = argc > 1 ? strtoull(argv[1], NULL, 10) : 5000;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        set_up(seed);
        const char *fault = scenarios[seed % (sizeof scenarios / sizeof *scenarios)]();
        if (fault != NULL) {
            printf("seed %" PRIu64 ": %s\n", seed, fault);
            return EXIT_FAILURE;
        }
    }
    printf("%" PRIu64 " interleavings hold\n", seeds);
    return EXIT_SUCCESS;
}
