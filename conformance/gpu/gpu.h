/* CUDA memory for tests, through the driver API. These functions work in a context and on a stream
 * of their own, so they leave the caller's context as it was and wait for nobody else's copies. Any
 * thread may use them, and a failure ends the process. */
#ifndef CONFORMANCE_GPU_H
#define CONFORMANCE_GPU_H

#include "check.h"
#include "driver_api.h"

typedef enum gpu_memory {
    GPU_HOST,    /* from malloc */
    GPU_DEVICE,  /* from cuMemAlloc */
    GPU_POOLED,  /* from cuMemAllocAsync: device memory that has no context and no IPC handle */
    GPU_MANAGED, /* from cuMemAllocManaged */
    GPU_PINNED,  /* from cuMemHostAlloc */
    GPU_MEMORIES
} gpu_memory_t;

#define AS_FIELD(name, ...) CUresult (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
typedef struct driver {
    void *library;
    DRIVER_CALLS(AS_FIELD)
} driver_t;
#undef AS_FIELD

/* The driver's calls, once gpu_load has run. */
extern driver_t cu;

#define CU(call) gpu_require(cu.call, #call)
void gpu_require(CUresult code, const char *call);

/* Opens libcuda.so.1, or the file that $CONFORMANCE_CUDA_DRIVER names. It does not call cuInit. */
void gpu_load(void);
/* Loads and initializes the driver, if that is still to do, and works from now on in the primary
 * context of device `number`, modulo the number of devices. No other thread may be in here. */
void gpu_use_device(int number);
/* Works from now on in this context, with a new stream. */
void gpu_use_context(CUcontext context);
CUcontext gpu_context(void);

void *gpu_allocate(gpu_memory_t memory, size_t bytes);
void gpu_free(gpu_memory_t memory, void *block);
const char *gpu_memory_name(gpu_memory_t memory);

/* Copies between any two kinds of memory. gpu_wait completes all that have been started. */
void gpu_start_copy(void *to, const void *from, size_t bytes);
void gpu_wait(void);
void gpu_copy(void *to, const void *from, size_t bytes);

static inline CUdeviceptr gpu_address(const void *pointer)
{
    return (uintptr_t)pointer;
}

#endif
