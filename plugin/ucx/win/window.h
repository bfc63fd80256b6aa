/* What every layer may know of a window. Protocols and synchronization keep the rest to themselves,
 * in `states`. A window holds nothing for a target that this rank has not used. */
#ifndef ORIEL_UCX_WIN_WINDOW_H
#define ORIEL_UCX_WIN_WINDOW_H

#include "transport/message.h"
#include "transport/wire.h"
#include "win/control.h"
#include "win/hints.h"
#include "wireup/group.h"

typedef enum oriel_flavor {
    ORIEL_CREATED,
    ORIEL_ALLOCATED,
    ORIEL_SHARED,
    ORIEL_DYNAMIC
} oriel_flavor_t;

/* The private state of each owner, for a window or for a target. It is NULL until it is made. */
typedef enum oriel_state_owner {
    ORIEL_STATE_SYNC,
    ORIEL_STATE_MESSAGE,
    ORIEL_STATE_RDMA,
    ORIEL_STATE_GPU,
    ORIEL_STATE_OWNERS
} oriel_state_owner_t;

typedef struct oriel_states {
    _Atomic(void *) of[ORIEL_STATE_OWNERS];
} oriel_states_t;

/* What this rank exposes. */
typedef struct oriel_exposure {
    oriel_memory_t memory;
    int64_t size;
    oriel_regions_t *regions;  /* of a dynamic window, or NULL */
    atomic_bool is_served;     /* a request has arrived, so a detach must look out for more */
    atomic_bool has_gpu;       /* some of it is GPU memory, or has been */
    oriel_counters_t counters; /* neighbours read the copy in the control block */
} oriel_exposure_t;

typedef struct oriel_shared_memory {
    int64_t *offsets; /* of each rank's part */
    char *base;
    int64_t posix_size; /* 0 if it lies in rank 0's pool */
} oriel_shared_memory_t;

/* What the hint oriel_counters reports. */
typedef struct oriel_stats {
    int64_t messages, message_bytes, round_trips, rkey_bytes;
    _Atomic(int64_t) copy_bytes, helped_bytes;
} oriel_stats_t;

struct oriel_dev_win {
    oriel_views_t views; /* its table holds the targets; see target.h */
    oriel_states_t states;

    /* Fixed once the window is made. */
    oriel_flavor_t flavor;
    int rank, size;
    uint64_t id;
    oriel_group_t *group;
    oriel_control_t *control;
    oriel_extent_t extent;   /* this rank's */
    bool is_uniform;         /* and every other's */
    bool has_card_atomics;   /* on all ranks alike; see proto/atomics.c */
    bool has_gpu_memory;     /* at some rank, and the window is not dynamic */
    int slot;                /* in this process's window table */
    oriel_win_info_t *infos; /* every rank's, or NULL if they are learnt on first use */
    oriel_shared_memory_t shared;
    void *allocation; /* from the pool, to be freed with the window */
    oriel_exposure_t exposure;

    atomic_bool is_host_only; /* as this rank's hints assert */

    /* Under the engine's lock. */
    int target_count;
    ucs_list_link_t pending;     /* targets with operations that no flush has completed */
    oriel_table_t empty_regions; /* attached with size 0: how many times, by address */
    oriel_win_hints_t hints;
    oriel_stats_t stats;
    char *name;
};

/* Takes a message of some kind, under the engine's lock. False for one that no rank would send. */
typedef bool oriel_handler_fn(oriel_dev_win_t *win, const oriel_received_t *message);

/* Under the engine's lock: the windows that are open, by id, and the messages ever sent for any. */
extern ORIEL_HIDDEN oriel_table_t oriel_windows;
extern ORIEL_HIDDEN int64_t oriel_process_messages;

/* Both send to `rank`, under the engine's lock, and fill in the header's window and sender. The
 * first takes a message that has room for the header at its start. `completion` may be NULL. */
void oriel_win_send_message(oriel_dev_win_t *win, int rank, oriel_process_t *process,
                            oriel_header_t header, oriel_message_t *message,
                            oriel_completion_t *completion);
void oriel_win_send(oriel_dev_win_t *win, int rank, oriel_header_t header, const void *payload,
                    int64_t length, oriel_completion_t *completion);

/* For a kind that exists. */
const char *oriel_message_kind_name(oriel_message_kind_t kind);
bool oriel_message_kind_is_reply(oriel_message_kind_t kind);

/* Gives the state, and if there is none makes one of `size` zeros. Thread-safe. */
void *oriel_state_make(oriel_states_t *states, oriel_state_owner_t owner, size_t size);
void oriel_states_free(oriel_states_t *states);

ORIEL_INLINE void *oriel_state_of(const oriel_states_t *states, oriel_state_owner_t owner)
{
    return oriel_load_acquire(&states->of[owner]);
}

/* Only if the window is uniform or has `infos`. */
static inline oriel_extent_t oriel_win_extent(const oriel_dev_win_t *win, int rank)
{
    return win->infos == NULL ? win->extent : win->infos[rank].extent;
}

/* Under the engine's lock, before another rank's request is checked. The fence pairs with a detach,
 * which removes its region and then looks at the flag. */
ORIEL_INLINE void oriel_exposure_begin_serving(oriel_exposure_t *exposure)
{
    if (ORIEL_UNLIKELY(!oriel_load_relaxed(&exposure->is_served))) {
        oriel_store_relaxed(&exposure->is_served, true);
        oriel_fence();
    }
}

ORIEL_INLINE bool oriel_exposure_has_gpu(const oriel_exposure_t *exposure)
{
    return ORIEL_UNLIKELY(oriel_load_acquire(&exposure->has_gpu));
}

/* For a vector that it holds. False only if that is sure to be host memory. */
bool oriel_exposure_may_be_on_gpu(const oriel_exposure_t *exposure, const oriel_vector_t *vector);

ORIEL_INLINE bool oriel_exposure_holds(const oriel_exposure_t *exposure,
                                       const oriel_vector_t *vector)
{
    int64_t low, high;
    if (exposure->regions != NULL)
        return oriel_regions_cover(exposure->regions, NULL, vector) == ORIEL_LOOKUP_FOUND;
    return oriel_vector_span(vector, &low, &high) && low >= 0 && high <= exposure->size;
}

#endif
