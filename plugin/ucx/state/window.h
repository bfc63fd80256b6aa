/* A window, as one rank holds it. It normally keeps nothing for a peer that it has not touched. */
#ifndef ORIEL_UCX_STATE_WINDOW_H
#define ORIEL_UCX_STATE_WINDOW_H

#include "state/control.h"
#include "state/exposure.h"
#include "state/hints.h"
#include "wireup/group.h"

typedef struct oriel_peer oriel_peer_t;

typedef enum oriel_flavor {
    ORIEL_CREATED,
    ORIEL_ALLOCATED,
    ORIEL_SHARED,
    ORIEL_DYNAMIC
} oriel_flavor_t;

/* What the first access to a target in this epoch has to do. */
typedef enum oriel_entry {
    ORIEL_ENTRY_FREE,
    ORIEL_ENTRY_POST /* after MPI_Win_start */
} oriel_entry_t;

typedef struct oriel_shared_memory {
    int64_t *offsets; /* of each rank's part */
    char *base;
    int64_t posix_size; /* 0 if it lies in rank 0's pool */
} oriel_shared_memory_t;

typedef struct oriel_counters {
    int64_t messages, message_bytes, round_trips, rkey_bytes;
    _Atomic(int64_t) copy_bytes, helped_bytes;
} oriel_counters_t;

/* See route/lock_service.h. */
typedef struct oriel_lock_service {
    ucs_list_link_t waiters[2]; /* by kind */
    int granted[4];             /* by hold */
    oriel_switch_tree_t tree;
    bool is_switching, is_busy;
    ucs_list_link_t link; /* among the busy windows */
} oriel_lock_service_t;

struct oriel_dev_win {
    oriel_views_t views; /* its table holds the touched peers; see peer.h */
    oriel_entry_t entry;
    oriel_flavor_t flavor;
    int rank, size;
    oriel_control_t *control;
    oriel_exposure_t exposure;

    int peer_count;
    uint64_t id;
    oriel_group_t *group;
    oriel_extent_t extent;   /* this rank's */
    bool is_uniform;         /* and every other's */
    int slot;                /* in this process's window table */
    oriel_win_info_t *infos; /* every rank's, or NULL if they are learnt on first use */
    oriel_shared_memory_t shared;
    void *allocation;            /* from the pool, to be freed with the window */
    oriel_table_t empty_regions; /* attached with size 0: how many times, by address */

    /* The global lock. The next two are set before `leader`, on first use. */
    _Atomic(oriel_peer_t *) leader;
    oriel_global_shard_t *shard;
    bool switches_alone;
    _Atomic(oriel_global_hold_t) lock_all_hold;

    uint32_t barriers, completions_due;
    oriel_peer_t **targets; /* of MPI_Win_start */
    int target_count, target_capacity;

    /* Under the engine's lock. The tables are the target's side, by origin. */
    ucs_list_link_t pending; /* peers with work that no flush has completed */
    oriel_table_t refusing;
    oriel_lock_service_t locks;
    oriel_win_hints_t hints;
    oriel_counters_t counters;
    char *name;
};

/* Only if the window is uniform or has `infos`. */
static inline oriel_extent_t oriel_win_extent(const oriel_dev_win_t *win, int rank)
{
    return win->infos == NULL ? win->extent : win->infos[rank].extent;
}

/* Under the engine's lock: the windows that are open, by id, and the messages ever sent for any. */
extern ORIEL_HIDDEN oriel_table_t oriel_windows;
extern ORIEL_HIDDEN int64_t oriel_process_messages;

static inline void oriel_win_count_message(oriel_dev_win_t *win, int64_t bytes)
{
    oriel_process_messages++;
    win->counters.messages++;
    win->counters.message_bytes += bytes;
}

#endif
