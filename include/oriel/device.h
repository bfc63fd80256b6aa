/* The contract between Oriel's shim and a device.
 *
 * A device is a shared object that exports one table, `oriel_device_v1`. The shim has checked
 * handles, ranks, counts, types, operations and epochs before it calls an entry, and has dealt
 * with MPI_PROC_NULL and with transfers of no bytes. The device checks what only it knows: ranges,
 * regions and hints. Unless an entry says otherwise, it may be called from many threads at once
 * and keeps no pointer to its arguments. Structures here only ever grow at their end. */
#ifndef ORIEL_DEVICE_H
#define ORIEL_DEVICE_H

#include <oriel/layout.h>
#include <oriel/view.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ORIEL_EXPORT __attribute__((visibility("default")))

enum { ORIEL_DEVICE_VERSION = 1 };

/* Each ORIEL_ERR_X stands for the class MPI_ERR_X. */
typedef enum oriel_status {
    ORIEL_OK,
    ORIEL_DECLINED, /* no error: the host should serve this window, or this call for memory */
    ORIEL_ERR_ARG,
    ORIEL_ERR_BASE,
    ORIEL_ERR_DISP,
    ORIEL_ERR_INFO_VALUE,
    ORIEL_ERR_INTERN,
    ORIEL_ERR_NO_MEM,
    ORIEL_ERR_OP,
    ORIEL_ERR_OTHER,
    ORIEL_ERR_RMA_ATTACH,
    ORIEL_ERR_RMA_RANGE,
    ORIEL_ERR_RMA_SHARED,
    ORIEL_ERR_RMA_SYNC,
    ORIEL_ERR_SIZE,
    ORIEL_ERR_UNSUPPORTED_OPERATION,
    ORIEL_ERR_RMA_NOTIFICATION
} oriel_status_t;

typedef enum oriel_log_level {
    ORIEL_LOG_ERROR,
    ORIEL_LOG_WARN,
    ORIEL_LOG_INFO,
    ORIEL_LOG_DEBUG
} oriel_log_level_t;

/* MPI_MODE_X, as bits. */
enum {
    ORIEL_MODE_NOCHECK = 1,
    ORIEL_MODE_NOSTORE = 2,
    ORIEL_MODE_NOPUT = 4,
    ORIEL_MODE_NOPRECEDE = 8,
    ORIEL_MODE_NOSUCCEED = 16
};

/* Notification counters of one rank in one window: the most that are fast, and the most of all. */
enum { ORIEL_NOTIFY_SUGGESTED = 4096, ORIEL_NOTIFY_MAX = 1 << 24 };

typedef enum oriel_lock_kind { ORIEL_LOCK_SHARED, ORIEL_LOCK_EXCLUSIVE } oriel_lock_kind_t;

typedef enum oriel_route {
    ORIEL_ROUTE_UNKNOWN,
    ORIEL_ROUTE_MAPPED,         /* loads and stores */
    ORIEL_ROUTE_RKEY,           /* the network's own put and get */
    ORIEL_ROUTE_COPY,           /* a kernel copy to a neighbour's private memory */
    ORIEL_ROUTE_MESSAGE,        /* served by the target, which is off the node or forced to */
    ORIEL_ROUTE_PRIVATE_MESSAGE /* served by a neighbour, because its memory is private */
} oriel_route_t;

typedef struct oriel_dev_win oriel_dev_win_t;         /* each device defines its own */
typedef struct oriel_dev_request oriel_dev_request_t; /* likewise */

/* The ranks that a reduction covers: all, or those below the caller's. */
typedef enum oriel_scope { ORIEL_SCOPE_ALL, ORIEL_SCOPE_BELOW } oriel_scope_t;

struct oriel_comm;

/* What the shim offers a device. It lives until the process exits. */
typedef struct oriel_host {
    size_t size;
    /* Describes the failure that this thread is about to return, and returns `status`. The shim
     * adds the call, the rank and the window. */
    oriel_status_t (*fail)(oriel_status_t status, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    /* Writes one line to stderr if ORIEL_LOG allows, with control characters escaped. Calls no
     * MPI, so any thread may use it. */
    void (*log)(oriel_log_level_t level, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    /* Lets the host MPI advance its own traffic, without blocking. Call it in every wait, only on
     * a thread that entered through the table but not through MPID_Progress or
     * MPID_Request_test, and hold no lock: the host may call back in. */
    void (*progress)(void);

    /* The entries below may lie beyond `size`, in an older Oriel. */

    /* For a failure that no call can return. Logs `text` and ends the whole job through the host's
     * MPI_Abort; if that hangs, kills this process after a few seconds, which makes the launcher
     * end the rest. Any thread may call it, with any lock held. */
    void (*stop)(const char *text) __attribute__((noreturn));
    /* Collective. Starts replacing each of `count` words with its maximum over the ranks in scope;
     * if there are none, the words become undefined. As with an allgather, one runs at a time, and
     * `comm->finished` tells of its end. Returns false, and starts nothing, if `comm` is not the
     * shim's own. */
    bool (*maximize)(const struct oriel_comm *comm, oriel_scope_t scope, int64_t *words,
                     size_t count);
    /* What this thread last gave to `fail`. A layer learns from it why a window was declined. */
    const char *(*failure)(void);
    /* While this word is not 0 the shim touches no buffer itself, whatever the views allow, since
     * it may be a GPU's memory. The device changes it with atomic instructions. */
    uint64_t *buffer_guard;
} oriel_host_t;

/* The processes of a collective call, valid during that call. */
typedef struct oriel_comm {
    int rank, size;
    void *context;
    /* Starts gathering `bytes` from each rank into `all`, in rank order. One at a time. */
    void (*allgather)(void *context, const void *mine, void *all, size_t bytes);
    /* Drives the host, and says whether that allgather has finished. */
    bool (*finished)(void *context);
} oriel_comm_t;

/* The keys and values of an MPI_Info, as the user typed them. */
typedef struct oriel_hint {
    const char *key, *value;
} oriel_hint_t;

typedef struct oriel_hints {
    const oriel_hint_t *items;
    size_t count;
} oriel_hints_t;

typedef void oriel_emit_fn(void *context, const char *key, const char *value);

typedef struct oriel_win_params {
    oriel_comm_t comm;
    oriel_hints_t hints;
    void *base;        /* given to MPID_Win_create; set by the two that allocate */
    int64_t size;      /* 0 for a dynamic window */
    int64_t disp_unit; /* 1 for a dynamic window */
    /* Not ORIEL_OK if this rank's arguments were refused, and already described. The device must
     * still take part, and fail on every rank. */
    oriel_status_t refused;
    /* The lowest rank of `comm` that is in this process's MPI_COMM_WORLD. A rank with another value
     * is of a spawned or connected job, and may end while this process goes on. */
    int job;
    /* True unless the user has named a device. A device that cannot serve the window well may then
     * return ORIEL_DECLINED on all ranks alike, with its reason given to `host->fail`, and the host
     * makes the window. If it declines although this is false on some rank, the call fails.
     * A device that declines has kept nothing of the window, and has not touched its memory. It
     * declines whatever this says if it cannot serve at all, as `ucx` does when some two ranks need
     * UCX and that is missing, does not start or does not connect. */
    bool may_decline;
    /* For a dynamic window: other ranks may access any memory of this process, attached or not. An
     * address that is not mapped for the access is still ORIEL_ERR_RMA_RANGE. May be ignored. */
    bool serves_unattached;
    /* The size of this process's MPI_COMM_WORLD, or 0 if it has none. */
    int job_size;
    /* From now on a layer may take all access to the pages of buffers away, even during an
     * operation. It gives that back to a thread or a system call that needs it, but cannot to a
     * card. */
    bool closes_pages;
} oriel_win_params_t;

/* One side of a transfer: `count` copies of `layout`, or with no layout, adjacent bytes. */
typedef struct oriel_buffer {
    void *address; /* unused for the target */
    const oriel_layout_t *layout;
    int64_t count; /* unused without a layout */
} oriel_buffer_t;

/* One operation. An entry may read only the fields that its comment names, besides `rank`, `disp`,
 * `bytes`, `target` and `request`. The buffers stay valid until local completion; the layouts only
 * during the call. Every side describes at least `bytes`; the first `bytes` are moved. */
typedef struct oriel_access {
    int rank;
    oriel_route_t route; /* out, for layers, which preset it: the way that the data went */
    int64_t disp;        /* in the target's units; an address in a dynamic window */
    int64_t bytes;       /* more than 0 */
    oriel_buffer_t target, origin, result;
    const void *compare;
    oriel_type_t type;
    oriel_op_t op;
    /* NULL, or for MPI_Rput and its kin a pointer to NULL. The device sets a request there only
     * if the operation is not locally complete on return. The epoch may be of any kind. */
    oriel_dev_request_t **request;
} oriel_access_t;

typedef struct oriel_device_v1 oriel_device_v1_t;

struct oriel_device_v1 {
    size_t size;      /* as the device was built; entries beyond it are absent */
    uint32_t version; /* ORIEL_DEVICE_VERSION */
    bool is_layer;    /* it needs a device beneath it, as in ORIEL_DEVICE=profile:ucx */

    /* Called once, first. `inner` is NULL but for a layer, which gets the device beneath it,
     * initialised and with every entry present. A device is never unloaded. */
    oriel_status_t (*MPID_Init)(const oriel_host_t *host, const oriel_device_v1_t *inner);

    /* Collective. Each succeeds on all ranks, fails on all, or declines on all. */
    oriel_status_t (*MPID_Win_create)(oriel_win_params_t *params, oriel_dev_win_t **win);
    oriel_status_t (*MPID_Win_allocate)(oriel_win_params_t *params, oriel_dev_win_t **win);
    oriel_status_t (*MPID_Win_allocate_shared)(oriel_win_params_t *params, oriel_dev_win_t **win);
    oriel_status_t (*MPID_Win_create_dynamic)(oriel_win_params_t *params, oriel_dev_win_t **win);
    /* Collective. The window is gone whatever the result. */
    oriel_status_t (*MPID_Win_free)(oriel_dev_win_t *win);

    /* Local. Attaching over an attached byte is ORIEL_ERR_RMA_ATTACH. Detaching a base that is
     * not attached is ORIEL_ERR_ARG; the shim keeps NULL to itself. */
    oriel_status_t (*MPID_Win_attach)(oriel_dev_win_t *win, void *base, int64_t size);
    oriel_status_t (*MPID_Win_detach)(oriel_dev_win_t *win, const void *base);
    /* Local, on any window but a dynamic one. Gives size 0 and NULL for memory that loads and
     * stores cannot reach. Rank -1 is the lowest rank that has memory. */
    oriel_status_t (*MPID_Win_shared_query)(oriel_dev_win_t *win, int rank, int64_t *size,
                                            int64_t *disp_unit, void **base);

    /* The device owns the hints in effect: it ignores unknown keys, and emits the rest. */
    oriel_status_t (*MPID_Win_set_info)(oriel_dev_win_t *win, oriel_hints_t hints);
    oriel_status_t (*MPID_Win_get_info)(oriel_dev_win_t *win, oriel_emit_fn *emit, void *context);
    /* Sets members[i] to the rank that window rank i had in the creating communicator. */
    oriel_status_t (*MPID_Win_get_group)(oriel_dev_win_t *win, int *members);

    /* An access that leaves the window or its regions changes no byte, and gives
     * ORIEL_ERR_RMA_RANGE here or from the next call that completes it. */
    oriel_status_t (*MPID_Put)(oriel_dev_win_t *win, oriel_access_t *access); /* origin */
    oriel_status_t (*MPID_Get)(oriel_dev_win_t *win, oriel_access_t *access); /* result */
    /* origin, type, op (never NO_OP) */
    oriel_status_t (*MPID_Accumulate)(oriel_dev_win_t *win, oriel_access_t *access);
    /* result, type, op; origin unless the op is NO_OP */
    oriel_status_t (*MPID_Get_accumulate)(oriel_dev_win_t *win, oriel_access_t *access);
    /* The same for one element. All three layouts are NULL. */
    oriel_status_t (*MPID_Fetch_and_op)(oriel_dev_win_t *win, oriel_access_t *access);
    /* origin, compare, result, type: one integer element. All three layouts are NULL. */
    oriel_status_t (*MPID_Compare_and_swap)(oriel_dev_win_t *win, oriel_access_t *access);

    /* Says whether the operation is locally complete, and if so frees the request. Never blocks
     * and never drives the host, so a host's progress loop may call it. A request outlives its
     * epoch and its window. A refused one completes too; see MPID_Request_hold. */
    bool (*MPID_Request_test)(oriel_dev_request_t *request);
    /* Blocks until then, and frees the request. */
    void (*MPID_Request_wait)(oriel_dev_request_t *request);

    /* `mode` holds ORIEL_MODE bits, and `ranks` window ranks. A call that closes an epoch closes
     * it even if it reports a refused operation. */
    oriel_status_t (*MPID_Win_fence)(oriel_dev_win_t *win, int mode);
    oriel_status_t (*MPID_Win_post)(oriel_dev_win_t *win, const int *ranks, int count, int mode);
    oriel_status_t (*MPID_Win_start)(oriel_dev_win_t *win, const int *ranks, int count, int mode);
    oriel_status_t (*MPID_Win_complete)(oriel_dev_win_t *win);
    oriel_status_t (*MPID_Win_wait)(oriel_dev_win_t *win);
    oriel_status_t (*MPID_Win_test)(oriel_dev_win_t *win, bool *finished);
    oriel_status_t (*MPID_Win_lock)(oriel_dev_win_t *win, oriel_lock_kind_t kind, int rank,
                                    int mode);
    oriel_status_t (*MPID_Win_unlock)(oriel_dev_win_t *win, int rank);
    oriel_status_t (*MPID_Win_lock_all)(oriel_dev_win_t *win, int mode);
    oriel_status_t (*MPID_Win_unlock_all)(oriel_dev_win_t *win);
    oriel_status_t (*MPID_Win_flush)(oriel_dev_win_t *win, int rank);
    oriel_status_t (*MPID_Win_flush_all)(oriel_dev_win_t *win);
    oriel_status_t (*MPID_Win_flush_local)(oriel_dev_win_t *win, int rank);
    oriel_status_t (*MPID_Win_flush_local_all)(oriel_dev_win_t *win);
    oriel_status_t (*MPID_Win_sync)(oriel_dev_win_t *win);

    /* The entries above are required. Those below may be NULL, or lie beyond `size`. A layer that
     * hands on the windows and requests of the device beneath it needs only MPID_Init. */

    /* ORIEL_DECLINED passes the call to the host. */
    oriel_status_t (*MPID_Alloc_mem)(int64_t size, oriel_hints_t hints, void **base);
    oriel_status_t (*MPID_Free_mem)(void *base);
    /* Serves waiting requests, and returns how many. Never blocks and never drives the host. The
     * host's progress loop calls it, so it must be cheap when idle. */
    int (*MPID_Progress)(void);
    /* The name that messages and reports should give the window. */
    void (*MPID_Win_set_name)(oriel_dev_win_t *win, const char *name);
    /* Called as MPI_Finalize begins, or as the last session ends; windows may still be used
     * afterwards. Where a layer is selected every rank loads it by then, and `job` holds all the
     * job's processes. Otherwise `job` is NULL. */
    void (*MPID_Finalize)(const oriel_comm_t *job);
    /* Emits facts about the device and this machine for `oriel --info`, outside any MPI job. */
    void (*MPID_Describe)(oriel_emit_fn *emit, void *context);
    /* Local. What MPID_Win_flush_all does, but in any epoch or none. A fence epoch then counts as
     * having had no operation. Success also lets the shim go on with one call that the epochs do
     * not allow: a fence, a free, or an operation, which it drains in turn. Without this entry, or
     * if it gives ORIEL_DECLINED, the programs that need it get an error; all misuse MPI. */
    oriel_status_t (*MPID_Win_drain)(oriel_dev_win_t *win);
    /* The window's views, or NULL. A layer that lacks this entry sees every call. */
    const oriel_views_t *(*MPID_Win_views)(oriel_dev_win_t *win);
    /* Called as the process exits: after its exit handlers, and before the host's libraries, or any
     * that the device has loaded, are finalised. The place to stop a thread. */
    void (*MPID_Exit)(void);

    /* Notified access. An entry that is absent gives ORIEL_ERR_UNSUPPORTED_OPERATION. An `index` is
     * any number; one that names no counter is ORIEL_ERR_RMA_NOTIFICATION, and moves no byte. */

    /* Collective and synchronising, outside any epoch. Gives this rank `count` counters of 0, at
     * most ORIEL_NOTIFY_MAX; a new window has none. A negative count, for arguments that the shim
     * has refused, takes part and keeps the counters. So does a rank that fails. */
    oriel_status_t (*MPID_Win_set_num_notify)(oriel_dev_win_t *win, oriel_hints_t hints, int count);
    /* Not collective, in or outside an epoch. */
    oriel_status_t (*MPID_Win_get_num_notify)(oriel_dev_win_t *win, int rank, int *count);
    /* These two read a counter of this rank's, and the second replaces it in the same atomic step.
     * Loads and stores may then follow the operations that it has counted. They never block, and a
     * loop of either must see every operation arrive. */
    oriel_status_t (*MPID_Win_get_notify_value)(oriel_dev_win_t *win, int index, int64_t *value);
    oriel_status_t (*MPID_Win_swap_notify_value)(oriel_dev_win_t *win, int index, int64_t value,
                                                 int64_t *old);
    /* Gives a request that completes once the counter is at least `due`, or NULL if it is. It also
     * completes when the counters are replaced or freed, and at MPID_Finalize. */
    oriel_status_t (*MPID_Win_watch_notify)(oriel_dev_win_t *win, int index, int64_t due,
                                            oriel_dev_request_t **request);
    /* The plain operation, after which the target's counter rises by one with no flush, unless the
     * operation is refused. `bytes` may be 0, and then only `rank` and `request` are set besides.
     */
    oriel_status_t (*MPID_Put_notify)(oriel_dev_win_t *win, oriel_access_t *access, int index);
    oriel_status_t (*MPID_Get_notify)(oriel_dev_win_t *win, oriel_access_t *access, int index);
    oriel_status_t (*MPID_Accumulate_notify)(oriel_dev_win_t *win, oriel_access_t *access,
                                             int index);
    oriel_status_t (*MPID_Get_accumulate_notify)(oriel_dev_win_t *win, oriel_access_t *access,
                                                 int index);

    /* Has `callback` called once, when MPID_Request_test would first succeed, so that the shim need
     * not test each of many requests to find one. The call may come at once or from any thread,
     * with the device's locks held. Returns false if no call will come. */
    bool (*MPID_Request_set_callback)(oriel_dev_request_t *request, void (*callback)(void *),
                                      void *context);

    /* Local. Attaches bytes that all lie in one attached region, or else gives ORIEL_DECLINED. A
     * byte stays attached until every attach that covers it has been detached. Of several at one
     * base, a detach ends the shortest. */
    oriel_status_t (*MPID_Win_attach_nested)(oriel_dev_win_t *win, void *base, int64_t size);

    /* Both or neither. The first comes before any test, and says whether the operation may yet be
     * refused. If so, a test or a wait no longer frees the request, and the second does, once it is
     * complete. With `reports` that gives a refusal which no flush has reported. Any other refusal
     * comes from the next call that completes the operation. */
    bool (*MPID_Request_hold)(oriel_dev_request_t *request);
    oriel_status_t (*MPID_Request_release)(oriel_dev_request_t *request, bool reports);

    /* For a window with views: the functions that update one element of the memory that they reach,
     * or NULL. They last as long as the window. A layer without this sees every accumulate. */
    const oriel_view_updates_t *(*MPID_Win_updates)(oriel_dev_win_t *win);
    /* What MPID_Progress does, which is the default, for a thread that polls its own window. The
     * request that it serves may end its wait, so this should not stay for more. */
    int (*MPID_Progress_once)(void);
};

ORIEL_EXPORT extern const oriel_device_v1_t oriel_device_v1; /* a device's only export */

#ifdef __cplusplus
}
#endif

#endif
