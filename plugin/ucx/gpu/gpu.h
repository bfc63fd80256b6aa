/* Which memory is a GPU's. Oriel loads no driver: it uses the one that the program has loaded.
 *
 * Device and managed memory count as GPU memory, which only the driver touches. Pinned memory is
 * host memory like any other. */
#ifndef ORIEL_UCX_GPU_GPU_H
#define ORIEL_UCX_GPU_GPU_H

#include "gpu/runtime.h"

#include <internal/guard.h>
#include <oriel/device.h>

/* Not 0 if a GPU's runtime is loaded, or if the process has done something since the last look that
 * might have loaded one. The fast paths test this and nothing else. */
extern ORIEL_HIDDEN uint64_t oriel_gpu_suspicion;

ORIEL_INLINE bool oriel_gpu_may_be_present(void)
{
    return ORIEL_UNLIKELY(!oriel_word_is_zero(&oriel_gpu_suspicion));
}

void oriel_gpu_init(void);

/* Looks for a runtime, and says whether one is loaded. It may take the dynamic linker's lock, so
 * the caller holds none of the device's. */
bool oriel_gpu_look(void);

/* As of the last look: the memory kinds of the runtime that Oriel drives, and the library of one
 * that it does not. Either may be NULL. */
const char *oriel_gpu_kinds(void);
const char *oriel_gpu_other_runtime(void);

/* Both fail if the driver does, or if the memory belongs to a runtime that Oriel does not drive. */
bool oriel_gpu_locate(int64_t address, oriel_gpu_block_t *block);
/* Sets whether any of the first `bytes` of a buffer are GPU memory. */
bool oriel_gpu_examine(const oriel_buffer_t *buffer, int64_t bytes, bool *is_on_gpu);

ORIEL_INLINE bool oriel_gpu_block_holds(const oriel_gpu_block_t *block, int64_t low, int64_t high)
{
    return block->start <= low && high <= block->end;
}

/* The first takes the process's lock for GPU work, enters the block's GPU, and
 * gives the runtime; or gives NULL and holds nothing. */
const oriel_gpu_runtime_t *oriel_gpu_enter(const oriel_gpu_block_t *block, char **stage);
void oriel_gpu_leave(void);

#endif
