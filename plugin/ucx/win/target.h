/* What an origin keeps for one target of one window, from its first use. */
#ifndef ORIEL_UCX_WIN_TARGET_H
#define ORIEL_UCX_WIN_TARGET_H

#include "base/fairlock.h"
#include "win/window.h"

/* What a target can do. These are worked out when it is first used, and never change. */
enum {
    ORIEL_TARGET_MAPPED = 1,      /* its control block is mapped here */
    ORIEL_TARGET_SHM = 2,         /* messages go through its mailbox, and not through UCX */
    ORIEL_TARGET_RDMA = 4,        /* puts and gets can go by rkey */
    ORIEL_TARGET_RDMA_FORCED = 8, /* and must */
    ORIEL_TARGET_ATOMICS = 16     /* its window has atomics by the card */
};

/* The first range that a target has refused, and a bit for each thread that had one refused. */
typedef struct oriel_range_error {
    int64_t start, length;
    uint64_t threads;
    char gpu_failure[ORIEL_GPU_FAILURE_MAX]; /* if not empty, a driver failed instead */
} oriel_range_error_t;

/* For the failure that this thread has just had in gpu/. */
oriel_range_error_t oriel_range_error_of_gpu(int thread);
void oriel_range_error_add(oriel_range_error_t *error, oriel_range_error_t added);
/* Describes it, and returns its status. */
oriel_status_t oriel_range_error_fail(const oriel_range_error_t *error, int rank);

typedef struct oriel_target {
    oriel_view_t view;        /* its size is 0 unless loads and stores reach all of the window */
    oriel_control_t *control; /* NULL unless it is mapped */
    int rank;
    unsigned flags;
    int64_t size;
    oriel_dev_win_t *win;
    oriel_process_t *process;
    oriel_states_t states;

    /* Held while an operation or a flush starts, unless the protocol is done on return. It comes
     * before the engine's lock, whose holder may only try it. */
    oriel_fairlock_t lock;
    atomic_bool is_caching_region; /* guards view.region */
    /* A bit for each thread with an operation that the target may yet refuse. */
    _Atomic(uint64_t) unflushed_threads;

    /* Under the engine's lock. */
    ucs_list_link_t pending;
    oriel_range_error_t error;        /* not yet reported */
    ucs_list_link_t refused_requests; /* likewise; see request.h */
} oriel_target_t;

/* The targets lie in the window's table of views, with open addressing. Threads read it without a
 * lock, which a general hash table does not allow. */
void oriel_targets_init(oriel_dev_win_t *win);
/* Under the engine's lock, once the owners of their states have cleaned up. */
void oriel_targets_destroy(oriel_dev_win_t *win);

/* The target, or NULL if it has not been used. Takes no lock. */
oriel_target_t *oriel_target_find(oriel_dev_win_t *win, int rank);
/* Makes it on first use, which may wait to learn its size. Outside the engine's lock. */
oriel_target_t *oriel_target_make(oriel_dev_win_t *win, int rank);
/* The same under the lock, or NULL if it would have to wait. It need not for a rank that has made
 * this one its target. */
oriel_target_t *oriel_target_make_locked(oriel_dev_win_t *win, int rank);
/* Another rank has sent its window's size and unit, and may want this rank's. */
oriel_handler_fn oriel_target_receive_extent;
/* Steps through the targets. Start with `*position` at 0. */
oriel_target_t *oriel_target_next(oriel_dev_win_t *win, uint32_t *position);

/* Under the engine's lock. A protocol calls the first when it has left work for a flush. */
void oriel_target_set_pending(oriel_target_t *target);
void oriel_target_clear_pending(oriel_target_t *target);

/* The first slot that could hold `rank`. It may hold another target, or one of no rank. */
ORIEL_INLINE oriel_target_t *oriel_target_guess(oriel_dev_win_t *win, int rank)
{
    oriel_view_table_t *table = oriel_load_field(win->views.table);
    return (oriel_target_t *)oriel_load_field(table->slots[(uint32_t)rank & table->mask]);
}

ORIEL_INLINE oriel_target_t *oriel_target_of(oriel_dev_win_t *win, int rank)
{
    oriel_target_t *target = oriel_target_guess(win, rank);
    return ORIEL_LIKELY(target->rank == rank) ? target : oriel_target_make(win, rank);
}

ORIEL_INLINE bool oriel_target_is(const oriel_target_t *target, unsigned flag)
{
    return (target->flags & flag) != 0;
}

ORIEL_INLINE bool oriel_target_is_pending(const oriel_target_t *target)
{
    return oriel_load_field(target->view.is_pending);
}

#endif
