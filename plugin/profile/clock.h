/* A clock cheap enough to read twice in every call, and its conversion to nanoseconds. */
#ifndef ORIEL_PROFILE_CLOCK_H
#define ORIEL_PROFILE_CLOCK_H

#include "tally.h"

uint64_t oriel_clock_nanoseconds(void);

static inline uint64_t oriel_clock_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return oriel_clock_nanoseconds();
#endif
}

/* A thread that moves between cores may see the clock step back. */
static inline uint64_t oriel_clock_since(uint64_t start)
{
    uint64_t now = oriel_clock_ticks();
    return now > start ? now - start : 0;
}

typedef struct oriel_clock {
    uint64_t first_ticks, first_nanoseconds;
    double reading_ticks; /* what an interval with nothing in it measures */
    double tick_nanoseconds;
    uint64_t run_nanoseconds; /* from the start of the process to oriel_clock_stop */
} oriel_clock_t;

void oriel_clock_start(oriel_clock_t *clock);
void oriel_clock_stop(oriel_clock_t *clock);

/* Turns a tally's ticks into nanoseconds, less what reading the clock added. */
void oriel_clock_convert(const oriel_clock_t *clock, oriel_tally_t *tally);

#endif
