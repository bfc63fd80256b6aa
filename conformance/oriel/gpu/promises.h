/* Oriel's own promises about GPU memory, and what their tests share. All run on the mock driver.
 * Rank 0 is the origin, and the last rank the target, unless a test says otherwise. */
#ifndef CONFORMANCE_GPU_PROMISES_H
#define CONFORMANCE_GPU_PROMISES_H

#include "control.h"
#include "counters.h"
#include "gpu.h"
#include "operation.h"

/* Each is collective over MPI_COMM_WORLD. */
void copy_promises(void);
void access_promises(void);
void mix_promises(void);
void context_promises(void);
void failure_promises(void);

/* The functions of control.h, once mock_load has run. That loads the driver too. */
typedef struct mock {
    __typeof__(mock_count) *count;
    __typeof__(mock_fail) *fail;
    __typeof__(mock_refuse_odd_pitches) *refuse_odd_pitches;
    __typeof__(mock_deinitialize) *deinitialize;
} mock_t;

extern mock_t mock;
void mock_load(void);

/* Collective: like on_window, on zeroed `memory`, with Oriel's counters on. `kind` is
 * WINDOW_CREATE_MALLOC or WINDOW_DYNAMIC_MALLOC. The CPU may be unable to touch w->base. */
void on_gpu_window(window_kind_t kind, gpu_memory_t memory, MPI_Aint bytes, window_fn *body);
/* The same on the caller's memory, as it is. */
void on_memory(window_kind_t kind, void *base, MPI_Aint bytes, window_fn *body);
/* Runs on_gpu_window with both kinds, on device memory. */
void on_device_windows(MPI_Aint bytes, window_fn *body);

static inline int target_of(const window_t *w)
{
    return w->size - 1;
}

bool all_are_neighbours(void);

/* These take any kind of memory. The pattern of seed 0 is zeros. */
void gpu_fill(void *memory, size_t bytes, uint64_t seed);
void *gpu_pattern(gpu_memory_t memory, size_t bytes, uint64_t seed);
bool gpu_holds(const void *memory, size_t bytes, uint64_t seed);
int64_t gpu_cell(const int64_t *cell);

/* Collective, outside any epoch: rank 0 puts a pattern from `memory` at the start of the target's
 * window, and gets it back. Both check it. */
void check_round_trip(const window_t *w, gpu_memory_t memory, int bytes, uint64_t seed);

#endif
