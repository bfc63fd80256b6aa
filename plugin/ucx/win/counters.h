/* One rank's notification counters for one window. They lie in the pool, so that a neighbour
 * increments them without their owner's help. All zeros is none. */
#ifndef ORIEL_UCX_WIN_COUNTERS_H
#define ORIEL_UCX_WIN_COUNTERS_H

#include "shmem/segment.h"

typedef _Atomic(int64_t) oriel_counter_t;

/* It changes only between the two barriers of MPIX_Win_set_num_notify. */
typedef struct oriel_counters {
    oriel_place_t place;
    int32_t count;
    int32_t stride;      /* in bytes */
    uint32_t generation; /* how often it has been set, which is the same on every rank */
} oriel_counters_t;

ORIEL_INLINE bool oriel_counters_has(const oriel_counters_t *counters, int64_t index)
{
    return (uint64_t)index < (uint64_t)counters->count;
}

/* `first` is the address of counter 0 in this process. */
ORIEL_INLINE oriel_counter_t *oriel_counters_at(const oriel_counters_t *counters, int64_t first,
                                                int64_t index)
{
    return (oriel_counter_t *)oriel_pointer(first + index * counters->stride);
}

/* A counter of this process's own, or NULL if there is none such. */
ORIEL_INLINE oriel_counter_t *oriel_counters_own(const oriel_counters_t *counters, int64_t index)
{
    return oriel_counters_has(counters, index)
               ? oriel_counters_at(counters, counters->place.address, index)
               : NULL;
}

/* Starts fetching the counter for writing, so that this overlaps the data's own cache miss. */
ORIEL_INLINE void oriel_counter_prefetch(oriel_counter_t *counter)
{
#if defined(__x86_64__)
    /* The builtin needs a compiler flag for this. */
    __asm__ volatile("prefetchw (%0)" : : "r"(counter));
#else
    __builtin_prefetch((const void *)counter, 1);
#endif
}

/* Whoever sees the new value also sees this thread's earlier loads and stores as done. */
ORIEL_INLINE void oriel_counter_increment(oriel_counter_t *counter)
{
    atomic_fetch_add_explicit(counter, 1, memory_order_release);
}

#endif
