#include "gpu.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

driver_t cu;

static CUcontext context;
static CUstream stream;

void gpu_require(CUresult code, const char *call)
{
    const char *text = NULL;
    if (code == CUDA_SUCCESS)
        return;
    cu.cuGetErrorString(code, &text);
    fprintf(stderr, "rank %d: %s gives error %d (%s)\n", world_rank, call, code,
            text != NULL ? text : "unknown");
    check_stop();
}

static void *found(void *result)
{
    if (result != NULL)
        return result;
    fprintf(stderr, "cannot use the CUDA driver: %s\n", dlerror());
    check_stop();
}

void gpu_load(void)
{
    const char *path = getenv("CONFORMANCE_CUDA_DRIVER");
    if (cu.library != NULL)
        return;
    cu.library = found(dlopen(path != NULL && *path != '\0' ? path : "libcuda.so.1", RTLD_NOW));
#define LOOK_UP(name, ...) cu.name = (CUresult(*)(__VA_ARGS__))found(dlsym(cu.library, #name));
    DRIVER_CALLS(LOOK_UP)
}

static void enter(void)
{
    CU(cuCtxPushCurrent_v2(context));
}

static void leave(void)
{
    CUcontext popped;
    CU(cuCtxPopCurrent_v2(&popped));
}

void gpu_use_context(CUcontext chosen)
{
    context = chosen;
    enter();
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    leave();
}

void gpu_use_device(int number)
{
    int count;
    CUdevice device;
    CUcontext primary;
    gpu_load();
    CU(cuInit(0));
    CU(cuDeviceGetCount(&count));
    REQUIRE(count > 0);
    CU(cuDeviceGet(&device, number % count));
    CU(cuDevicePrimaryCtxRetain(&primary, device));
    gpu_use_context(primary);
}

CUcontext gpu_context(void)
{
    return context;
}

void *gpu_allocate(gpu_memory_t memory, size_t bytes)
{
    CUdeviceptr address = 0;
    void *pinned = NULL;
    if (memory == GPU_HOST)
        return allocate(bytes);
    enter();
    if (memory == GPU_DEVICE) {
        CU(cuMemAlloc_v2(&address, bytes));
    } else if (memory == GPU_POOLED) {
        CU(cuMemAllocAsync(&address, bytes, stream));
        CU(cuStreamSynchronize(stream));
    } else if (memory == GPU_MANAGED) {
        CU(cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL));
    } else {
        CU(cuMemHostAlloc(&pinned, bytes, CU_MEMHOSTALLOC_PORTABLE));
    }
    leave();
    return memory == GPU_PINNED ? pinned : (void *)(uintptr_t)address;
}

void gpu_free(gpu_memory_t memory, void *block)
{
    if (memory == GPU_HOST) {
        free(block);
        return;
    }
    enter();
    if (memory == GPU_PINNED)
        CU(cuMemFreeHost(block));
    else
        CU(cuMemFree_v2(gpu_address(block)));
    leave();
}

const char *gpu_memory_name(gpu_memory_t memory)
{
    static const char *const names[GPU_MEMORIES] = {"host", "device", "pooled", "managed",
                                                    "pinned"};
    return names[memory];
}

void gpu_start_copy(void *to, const void *from, size_t bytes)
{
    enter();
    CU(cuMemcpyAsync(gpu_address(to), gpu_address(from), bytes, stream));
    leave();
}

void gpu_wait(void)
{
    enter();
    CU(cuStreamSynchronize(stream));
    leave();
}

void gpu_copy(void *to, const void *from, size_t bytes)
{
    gpu_start_copy(to, from, bytes);
    gpu_wait();
}
