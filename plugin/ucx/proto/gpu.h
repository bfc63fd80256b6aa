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

#include "win/target.h"

/* Under the engine's lock, once the owner has detached these bytes: tells who has mapped them. */
void oriel_gpu_withdraw(oriel_dev_win_t *win, int64_t start, int64_t end);

/* Outside that lock: closes this rank's mappings, before their owners may free the memory. */
void oriel_gpu_close_mappings(oriel_dev_win_t *win);

oriel_handler_fn oriel_gpu_receive_query, oriel_gpu_receive_handle, oriel_gpu_receive_withdrawal;

#endif
