/* One rank's control block for one window. It lies in the pool, so neighbours lock, accumulate and
 * synchronise through it without its owner's help. All zeros is its first state. */
#ifndef ORIEL_UCX_WIN_CONTROL_H
#define ORIEL_UCX_WIN_CONTROL_H

#include "data/apply.h"
#include "gpu/gpu.h"
#include "lock/global_switch.h"
#include "lock/target_lock.h"
#include "win/counters.h"
#include "win/regions.h"

enum { ORIEL_BARRIER_ROUNDS = 31, ORIEL_POST_SLOTS = 16 };

/* The segment of a window or region that is GPU memory. */
#define ORIEL_SEGMENT_GPU UINT64_MAX

typedef struct oriel_control {
    oriel_place_t memory;
    oriel_counters_t counters;
    oriel_regions_t regions;
    atomic_bool has_gpu_regions; /* or has had */
    bool serves_unattached;      /* see unattached.h; fixed once the window is made */
    _Alignas(ORIEL_CACHE_LINE) oriel_target_lock_t lock;
    atomic_int remote_waiters;   /* origins for which the owner is waiting to take it */
    oriel_node_lock_t node_lock; /* in use if the owner leads its node */
    _Alignas(ORIEL_CACHE_LINE) _Atomic(uint32_t) completions; /* MPI_Win_complete calls, ever */
    _Atomic(uint32_t) arrivals[ORIEL_BARRIER_ROUNDS];         /* the last barrier, by round */
    /* A neighbour's rank plus one, above the count of its posts. The first to post keeps a slot. */
    _Alignas(ORIEL_CACHE_LINE) _Atomic(uint64_t) posts[ORIEL_POST_SLOTS];
    oriel_acc_locks_t acc_locks;
} oriel_control_t;

#endif
