/* Inline helpers for the plugins: compiler hints, atomics, time and arithmetic. */
#ifndef ORIEL_INTERNAL_UTIL_H
#define ORIEL_INTERNAL_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#ifndef __cplusplus /* the tests bring C++'s own */
#include <stdatomic.h>
#endif

#define ORIEL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define ORIEL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ORIEL_INLINE static inline __attribute__((always_inline))
#define ORIEL_OUT_OF_LINE __attribute__((noinline))
/* Said of shared data where it is declared, this saves a load from the GOT. */
#define ORIEL_HIDDEN __attribute__((visibility("hidden")))

#define oriel_load_relaxed(object) atomic_load_explicit(object, memory_order_relaxed)
#define oriel_store_relaxed(object, value)                                                         \
    atomic_store_explicit(object, value, memory_order_relaxed)
#define oriel_load_acquire(object) atomic_load_explicit(object, memory_order_acquire)
#define oriel_store_release(object, value)                                                         \
    atomic_store_explicit(object, value, memory_order_release)

/* The same two for a field of the public headers, which is not declared atomic. */
#define oriel_load_field(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define oriel_store_field(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

enum { ORIEL_CACHE_LINE = 64 };

/* Times are nanoseconds. */
#define ORIEL_MICROSECOND INT64_C(1000)
#define ORIEL_MILLISECOND INT64_C(1000000)
#define ORIEL_SECOND INT64_C(1000000000)

static inline int64_t oriel_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * ORIEL_SECOND + now.tv_nsec;
}

static inline void oriel_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* A full fence. GCC's own locks the word that holds the return address, which delays the return. */
static inline void oriel_fence(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lock addl $0, -64(%%rsp)" ::: "memory", "cc");
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* What a full fence needs besides the atomic read-modify-write just made: on x86, nothing. */
static inline void oriel_fence_after_atomic(void)
{
#if !defined(__x86_64__)
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

static inline int64_t oriel_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t oriel_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* `unit` is a power of two. */
static inline int64_t oriel_round_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) & -unit;
}

/* A bijection that spreads every bit over all the others. */
static inline uint64_t oriel_mix(uint64_t value)
{
    value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return value ^ value >> 32;
}

/* Addresses travel and are added as integers: MPI_BOTTOM makes NULL a valid base. */
static inline int64_t oriel_address(const void *pointer)
{
    return (int64_t)(intptr_t)pointer;
}

static inline char *oriel_pointer(int64_t address)
{
    return (char *)(intptr_t)address;
}

#endif
