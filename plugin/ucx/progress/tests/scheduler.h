/* Runs simulated threads one at a time, and switches among them at random from a seed. The
 * sources under test are compiled behind this header, which makes each of their shared accesses,
 * and each look at the clock, a place to switch. Time is simulated too, and jumps. */
#ifndef ORIEL_UCX_PROGRESS_TESTS_SCHEDULER_H
#define ORIEL_UCX_PROGRESS_TESTS_SCHEDULER_H

#include "base/util.h"

#include <sched.h>

enum { SIM_THREADS = 12 };

void sim_start(uint64_t seed);
/* Gives the thread's number. */
int sim_spawn(void (*body)(void));
/* Runs them until `is_done`, which is asked between steps. False if that takes too many. */
bool sim_run(bool (*is_done)(void));
bool sim_has_ended(int thread);
/* A suspended thread gets no turn, like one that has lost its core. */
void sim_suspend(int thread);

/* For the threads. The second always lets another run. */
void sim_step(void);
void sim_yield(void);
int64_t sim_now(void);
/* From 0 to `count` - 1. */
int sim_pick(int count);

#undef oriel_load_relaxed
#undef oriel_store_relaxed
#undef oriel_store_release
#define oriel_load_relaxed(object) (sim_step(), atomic_load(object))
#define oriel_store_relaxed(object, value) (sim_step(), atomic_store(object, value))
#define oriel_store_release(object, value) (sim_step(), atomic_store(object, value), sim_step())
#define oriel_now sim_now
#define oriel_pause sim_yield
#define oriel_back_off(attempts) ((void)(attempts), sim_yield())
#define sched_yield sim_yield

#endif
