/* For the twins with threads. In each, one thread gets into the rank's own window, and another
 * loads from there. They take turns by a relaxed flag, which gives no order. */
#ifndef ORIEL_TESTS_THREADS_H
#define ORIEL_TESTS_THREADS_H

#include "twins.h"

#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool has_got;

static inline void await_the_get(void)
{
    while (!atomic_exchange_explicit(&has_got, false, memory_order_relaxed))
        sched_yield();
}

#define GET_OWN()                                                                                  \
    (MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win), GET(&cells[0], rank, 1),                         \
     MPI_Win_unlock(rank, win), atomic_store_explicit(&has_got, true, memory_order_relaxed))

#endif
