/* Applies a whole operation that has GPU memory, where this process can reach all its sides. */
#ifndef ORIEL_UCX_GPU_APPLY_H
#define ORIEL_UCX_GPU_APPLY_H

#include "gpu/stage.h"

/* Which sides of an operation may have GPU memory. Host memory is handled without the driver. */
enum { ORIEL_GPU_ORIGIN = 1, ORIEL_GPU_TARGET = 2, ORIEL_GPU_RESULT = 4, ORIEL_GPU_COMPARE = 8 };

/* Adds the operation's own buffers to `sides`. */
bool oriel_gpu_examine_buffers(oriel_action_t action, const oriel_access_t *access,
                               unsigned *sides);

/* Like oriel_apply. If it gives false, it may have done a part. */
bool oriel_gpu_apply(oriel_memory_t memory, int64_t offset, oriel_action_t action,
                     const oriel_access_t *access, unsigned sides);

#endif
