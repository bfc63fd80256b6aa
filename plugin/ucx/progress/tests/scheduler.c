#include "scheduler.h"

#include <ucontext.h>

enum { STACK_BYTES = 64 << 10, TURNS_MAX = 400000 };

static struct {
    ucontext_t context;
    void (*body)(void);
    bool has_ended, is_suspended;
    char stack[STACK_BYTES];
} threads[SIM_THREADS];
static ucontext_t scheduler;
static int count, current = -1;
static int stickiness; /* a thread keeps its turn for about this many steps */
static uint64_t dice;
static int64_t now, stride;

int sim_pick(int choices)
{
    return (int)(oriel_mix(dice += UINT64_C(0x9e3779b97f4a7c15)) % (uint64_t)choices);
}

/* The clock's speed varies a thousandfold from seed to seed, which is as if every timer did. */
void sim_start(uint64_t seed)
{
    dice = oriel_mix(seed);
    count = 0;
    stickiness = 1 << sim_pick(7);
    stride = INT64_C(100) << sim_pick(11);
    now += ORIEL_SECOND;
}

static void begin(void)
{
    threads[current].body();
    threads[current].has_ended = true;
}

int sim_spawn(void (*body)(void))
{
    ucontext_t *context = &threads[count].context;
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = threads[count].stack, .ss_size = STACK_BYTES};
    context->uc_link = &scheduler;
    makecontext(context, begin, 0);
    threads[count].body = body;
    threads[count].has_ended = threads[count].is_suspended = false;
    return count++;
}

bool sim_has_ended(int thread)
{
    return threads[thread].has_ended;
}

void sim_suspend(int thread)
{
    threads[thread].is_suspended = true;
}

bool sim_run(bool (*is_done)(void))
{
    for (int turn = 0; turn < TURNS_MAX; turn++) {
        if (is_done())
            return true;
        now += sim_pick(64) == 0 ? 100 * stride : stride;
        int next = sim_pick(count);
        if (threads[next].has_ended || threads[next].is_suspended)
            continue;
        current = next;
        swapcontext(&scheduler, &threads[next].context);
        current = -1;
    }
    return false;
}

void sim_yield(void)
{
    if (current >= 0)
        swapcontext(&threads[current].context, &scheduler);
}

void sim_step(void)
{
    if (sim_pick(stickiness) == 0)
        sim_yield();
}

int64_t sim_now(void)
{
    sim_step();
    return now;
}
