/* Sources under test are compiled behind this header, which makes each of their atomic instructions
 * a place where the scheduler may switch threads. */
#ifndef ORIEL_UCX_PROGRESS_TESTS_ATOMIC_STEPS_H
#define ORIEL_UCX_PROGRESS_TESTS_ATOMIC_STEPS_H

#include "progress/tests/scheduler.h"

#undef oriel_load_acquire
#undef atomic_compare_exchange_strong
#undef atomic_compare_exchange_weak
#undef atomic_exchange
#undef atomic_fetch_add
#undef atomic_fetch_and
#undef atomic_fetch_or
#undef atomic_fetch_sub
#undef atomic_fetch_xor

#define STEP(call, ...) (sim_step(), call##_explicit(__VA_ARGS__, memory_order_seq_cst))
#define oriel_load_acquire(object) STEP(atomic_load, object)
#define atomic_compare_exchange_strong(object, old, new)                                           \
    STEP(atomic_compare_exchange_strong, object, old, new, memory_order_seq_cst)
#define atomic_compare_exchange_weak atomic_compare_exchange_strong
#define atomic_exchange(object, value) STEP(atomic_exchange, object, value)
#define atomic_fetch_add(object, value) STEP(atomic_fetch_add, object, value)
#define atomic_fetch_and(object, value) STEP(atomic_fetch_and, object, value)
#define atomic_fetch_or(object, value) STEP(atomic_fetch_or, object, value)
#define atomic_fetch_sub(object, value) STEP(atomic_fetch_sub, object, value)
#define atomic_fetch_xor(object, value) STEP(atomic_fetch_xor, object, value)

#endif
