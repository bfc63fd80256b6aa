/* The GPU protocol: the origin has the driver copy, where it can reach the target's memory. That is
 * its own, a neighbour's shared memory, or a neighbour's GPU memory through an IPC handle. An
 * operation is complete when it returns. What it passes goes by message, and each end then stages
 * its own GPU memory.
 *
 * An origin asks the owner for the handle of an allocation when it first needs it, and keeps the
 * mapping. It asks again if regions have been attached or detached since. It closes the mapping
 * when the owner says that it has detached the memory, or as the window is freed. */
#ifndef ORIEL_UCX_PROTO_GPU_H
#define ORIEL_UCX_PROTO_GPU_H

#include "proto/proto.h"

/* An origin's state for one target, under the engine's lock. The target's lock lets one thread ask
 * at a time. */
typedef struct oriel_gpu_imports {
    struct oriel_gpu_import *first;
    bool is_asking;
    bool has_handle;
    oriel_gpu_export_t answer;
} oriel_gpu_imports_t;

/* For a protocol that cannot take GPU buffers and that no other may replace: has `start` run the
 * operation on copies in host memory, and waits until it is locally complete. */
oriel_status_t oriel_gpu_start_from_host(oriel_target_t *target, oriel_operation_t *operation,
                                         oriel_status_t (*start)(oriel_target_t *,
                                                                 oriel_operation_t *));

/* Under the engine's lock, once the owner has detached a region: tells who may have mapped it. */
void oriel_gpu_withdraw(oriel_dev_win_t *win, int64_t start);
/* Under that lock, for a window that every rank has finished with. */
void oriel_gpu_cleanup(oriel_dev_win_t *win);

/* Outside that lock: closes this rank's mappings, before their owners may free the memory. */
void oriel_gpu_close_mappings(oriel_dev_win_t *win);

oriel_handler_fn oriel_gpu_receive_query, oriel_gpu_receive_handle, oriel_gpu_receive_withdrawal;

#endif
