/* The part of NVIDIA's driver API that the tests use, so that they build without CUDA. The names
 * and values are those of cuda.h, and each call has the name under which the driver exports it. */
#ifndef CONFORMANCE_DRIVER_API_H
#define CONFORMANCE_DRIVER_API_H

#include <stddef.h>

typedef int CUresult, CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;

typedef struct CUipcMemHandle {
    char reserved[64];
} CUipcMemHandle;

/* cuda.h lists these fields twice in one structure, as srcXInBytes, dstXInBytes and so on. */
typedef struct copy_side {
    size_t x, y;
    int memory_type;
    void *host;
    CUdeviceptr device;
    void *array;
    size_t pitch;
} copy_side_t;

typedef struct CUDA_MEMCPY2D {
    copy_side_t from, to;
    size_t width, height;
} CUDA_MEMCPY2D;

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_INVALID_VALUE = 1,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_NOT_INITIALIZED = 3,
    CUDA_ERROR_DEINITIALIZED = 4,
    CUDA_ERROR_INVALID_DEVICE = 101,
    CUDA_ERROR_INVALID_CONTEXT = 201,
    CUDA_ERROR_MAP_FAILED = 205,
    CUDA_ERROR_ALREADY_MAPPED = 208,
    CUDA_ERROR_ECC_UNCORRECTABLE = 214,
    CUDA_ERROR_PEER_ACCESS_UNSUPPORTED = 217,
    CUDA_ERROR_INVALID_HANDLE = 400,
    CUDA_ERROR_NOT_FOUND = 500,
    CUDA_ERROR_NOT_READY = 600,
    CUDA_ERROR_CONTEXT_IS_DESTROYED = 709
};

enum {
    CU_POINTER_ATTRIBUTE_CONTEXT = 1,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6,
    CU_POINTER_ATTRIBUTE_BUFFER_ID = 7,
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE = 10,
    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
    CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12
};

enum { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE = 2, CU_MEMORYTYPE_UNIFIED = 4 };
enum { CU_DEVICE_ATTRIBUTE_MAX_PITCH = 11 };
enum { CU_STREAM_NON_BLOCKING = 1 };
enum { CU_MEM_ATTACH_GLOBAL = 1 };
enum { CU_MEMHOSTALLOC_PORTABLE = 1 };
enum { CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1 };

/* Applies X to the name and the parameters of each call. All return a CUresult. */
/* clang-format off */
#define DRIVER_CALLS(X) \
    X(cuInit, unsigned flags) \
    X(cuGetErrorString, CUresult code, const char **text) \
    X(cuDeviceGet, CUdevice *device, int ordinal) \
    X(cuDeviceGetCount, int *count) \
    X(cuDeviceGetName, char *name, int room, CUdevice device) \
    X(cuDeviceGetAttribute, int *value, int attribute, CUdevice device) \
    X(cuDevicePrimaryCtxRetain, CUcontext *context, CUdevice device) \
    X(cuDevicePrimaryCtxRelease_v2, CUdevice device) \
    X(cuDevicePrimaryCtxReset_v2, CUdevice device) \
    X(cuDevicePrimaryCtxGetState, CUdevice device, unsigned *flags, int *is_active) \
    X(cuCtxCreate_v2, CUcontext *context, unsigned flags, CUdevice device) \
    X(cuCtxDestroy_v2, CUcontext context) \
    X(cuCtxGetCurrent, CUcontext *context) \
    X(cuCtxGetDevice, CUdevice *device) \
    X(cuCtxGetId, CUcontext context, unsigned long long *id) \
    X(cuCtxPushCurrent_v2, CUcontext context) \
    X(cuCtxPopCurrent_v2, CUcontext *context) \
    X(cuStreamCreate, CUstream *stream, unsigned flags) \
    X(cuStreamQuery, CUstream stream) \
    X(cuStreamSynchronize, CUstream stream) \
    X(cuStreamDestroy_v2, CUstream stream) \
    X(cuMemAlloc_v2, CUdeviceptr *address, size_t bytes) \
    X(cuMemAllocAsync, CUdeviceptr *address, size_t bytes, CUstream stream) \
    X(cuMemAllocManaged, CUdeviceptr *address, size_t bytes, unsigned flags) \
    X(cuMemFree_v2, CUdeviceptr address) \
    X(cuMemHostAlloc, void **memory, size_t bytes, unsigned flags) \
    X(cuMemFreeHost, void *memory) \
    X(cuMemGetAddressRange_v2, CUdeviceptr *base, size_t *bytes, CUdeviceptr address) \
    X(cuPointerGetAttributes, unsigned count, int *attributes, void **values, CUdeviceptr address) \
    X(cuPointerSetAttribute, const void *value, int attribute, CUdeviceptr address) \
    X(cuMemcpy, CUdeviceptr to, CUdeviceptr from, size_t bytes) \
    X(cuMemcpyAsync, CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) \
    X(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *request, CUstream stream) \
    X(cuIpcGetMemHandle, CUipcMemHandle *handle, CUdeviceptr address) \
    X(cuIpcOpenMemHandle_v2, CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) \
    X(cuIpcCloseMemHandle, CUdeviceptr address)
/* clang-format on */

#endif
