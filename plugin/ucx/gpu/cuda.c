/* CUDA, through its driver API. The little that Oriel uses is declared here, so that no CUDA is
 * needed to build it.
 *
 * Work on a block runs in the context that owns the block, which is pushed for that time. Oriel
 * keeps a stream and a pinned stage for each such context, and never destroys them: the program may
 * destroy the context first, and they then go with it. */
#include "gpu/runtime.h"

#include "base/config.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    CU_INVALID_VALUE = 1,
    CU_NOT_INITIALIZED = 3,
    CU_DEINITIALIZED = 4,
    CU_STUB_LIBRARY = 34,
    CU_NO_DEVICE = 100,
    CU_INVALID_CONTEXT = 201
};

enum {
    CU_POINTER_CONTEXT = 1,
    CU_POINTER_MEMORY_TYPE = 2,
    CU_POINTER_SYNC_MEMOPS = 6,
    CU_POINTER_BUFFER_ID = 7,
    CU_POINTER_IS_MANAGED = 8,
    CU_POINTER_DEVICE_ORDINAL = 9,
    CU_POINTER_RANGE_START = 11,
    CU_POINTER_RANGE_SIZE = 12
};

enum { CU_MEMORY_DEVICE = 2, CU_MEMORY_UNIFIED = 4 };
enum { CU_STREAM_NON_BLOCKING = 1, CU_HOST_ALLOC_PORTABLE = 1, CU_IPC_LAZY_PEER_ACCESS = 1 };

typedef struct ipc_handle {
    char bytes[64];
} ipc_handle_t;

/* Half of a CUDA_MEMCPY2D. */
typedef struct plane {
    size_t x, y;
    int memory_type;
    void *host;
    int64_t device;
    void *array;
    size_t pitch;
} plane_t;

typedef struct copy_2d {
    plane_t from, to;
    size_t width, height;
} copy_2d_t;

/* Each function, the version in its symbol, whether Oriel can do without it, and its parameters. */
#define EACH_FUNCTION(X)                                                                           \
    X(cuGetErrorString, "", false, int, const char **)                                             \
    X(cuPointerGetAttributes, "", false, unsigned, const int *, void **, int64_t)                  \
    X(cuPointerSetAttribute, "", false, const void *, int, int64_t)                                \
    X(cuDeviceGet, "", false, int *, int)                                                          \
    X(cuDevicePrimaryCtxRetain, "", false, void **, int)                                           \
    X(cuDevicePrimaryCtxRelease, "_v2", false, int)                                                \
    X(cuCtxGetId, "", true, void *, uint64_t *)                                                    \
    X(cuCtxPushCurrent, "_v2", false, void *)                                                      \
    X(cuCtxPopCurrent, "_v2", false, void **)                                                      \
    X(cuStreamCreate, "", false, void **, unsigned)                                                \
    X(cuStreamSynchronize, "", false, void *)                                                      \
    X(cuMemHostAlloc, "", false, char **, size_t, unsigned)                                        \
    X(cuMemcpyAsync, "", false, int64_t, int64_t, size_t, void *)                                  \
    X(cuMemcpy2DAsync, "_v2", true, const copy_2d_t *, void *)                                     \
    X(cuMemGetAddressRange, "_v2", false, int64_t *, size_t *, int64_t)                            \
    X(cuIpcGetMemHandle, "", false, ipc_handle_t *, int64_t)                                       \
    X(cuIpcOpenMemHandle, "_v2", false, int64_t *, ipc_handle_t, unsigned)                         \
    X(cuIpcCloseMemHandle, "", false, int64_t)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name */
#define DECLARE(name, version, is_optional, ...) int (*name)(__VA_ARGS__);
static struct {
    EACH_FUNCTION(DECLARE)
} driver;

/* What Oriel has in one context. A new context may get a dead one's handle, but not its id. */
typedef struct context {
    struct context *next;
    void *handle;
    uint64_t id;
    void *stream;
    char *stage;
} context_t;

static context_t *contexts, *current;
static int retained_device = -1;

static bool bind_driver(void *library)
{
    bool has_all = true;
#define FIND(name, version, is_optional, ...)                                                      \
    driver.name = (__typeof__(driver.name))dlsym(library, #name version);                          \
    has_all &= driver.name != NULL || (is_optional);
    EACH_FUNCTION(FIND)
    (void)dlerror(); /* the program's next dlerror() must not report these searches */
    return has_all;
}

static bool succeeded(const char *name, int code)
{
    const char *text = NULL;
    if (code == 0)
        return true;
    if (driver.cuGetErrorString(code, &text) != 0 || text == NULL)
        return oriel_gpu_fail("%s: error %d", name, code);
    return oriel_gpu_fail("%s: %s", name, text);
}

#define CALL(name, ...) succeeded(#name, driver.name(__VA_ARGS__))

static bool locate(int64_t address, oriel_gpu_block_t *block)
{
    static const int keys[] = {CU_POINTER_CONTEXT,     CU_POINTER_MEMORY_TYPE,
                               CU_POINTER_SYNC_MEMOPS, CU_POINTER_BUFFER_ID,
                               CU_POINTER_IS_MANAGED,  CU_POINTER_DEVICE_ORDINAL,
                               CU_POINTER_RANGE_START, CU_POINTER_RANGE_SIZE};
    oriel_gpu_block_t found = {0};
    unsigned type = 0, is_synchronous = 0, is_managed = 0;
    size_t size = 0;
    void *values[] = {
        (void *)&found.context, &type, &is_synchronous, &found.id, &is_managed, &found.device,
        &found.start,           &size};
    int code = driver.cuPointerGetAttributes(sizeof keys / sizeof *keys, keys, values, address);
    if (code == CU_NOT_INITIALIZED || code == CU_DEINITIALIZED || code == CU_STUB_LIBRARY ||
        code == CU_NO_DEVICE || code == CU_INVALID_CONTEXT)
        return true; /* there is no GPU memory, or this is none */
    if (!succeeded("cuPointerGetAttributes", code))
        return false;
    if (type != CU_MEMORY_DEVICE && !is_managed)
        return true;
    /* Otherwise the program's cudaMemcpy may return before its data is there, and Oriel's stream
     * would not wait for it. Memory that cannot have this attribute does without. */
    if (!is_synchronous)
        driver.cuPointerSetAttribute(&(unsigned){1}, CU_POINTER_SYNC_MEMOPS, address);
    found.end = found.start + (int64_t)size;
    found.is_managed = is_managed != 0;
    if (found.context != NULL && driver.cuCtxGetId != NULL &&
        !CALL(cuCtxGetId, found.context, &found.context_id))
        return false;
    *block = found;
    return true;
}

static context_t *context_for(void *handle, uint64_t id)
{
    context_t *context = contexts;
    while (context != NULL && context->handle != handle)
        context = context->next;
    if (context == NULL) {
        context = oriel_must(malloc(sizeof *context));
        *context = (context_t){contexts, handle, id, NULL, NULL};
        contexts = context;
    } else if (context->id != id) {
        *context = (context_t){context->next, handle, id, NULL, NULL};
    }
    return context;
}

static void release_primary(void)
{
    if (retained_device >= 0)
        driver.cuDevicePrimaryCtxRelease(retained_device);
    retained_device = -1;
}

static void leave(void)
{
    void *popped;
    driver.cuCtxPopCurrent(&popped);
    release_primary();
}

/* Memory from a pool, or from the virtual memory API, belongs to a device and to no context. */
static bool retain_primary(const oriel_gpu_block_t *block, void **handle)
{
    int device;
    if (!CALL(cuDeviceGet, &device, block->device) ||
        !CALL(cuDevicePrimaryCtxRetain, handle, device))
        return false;
    retained_device = device;
    return true;
}

static bool enter(const oriel_gpu_block_t *block, char **stage)
{
    void *handle = block->context, *stream = NULL;
    uint64_t id = 0;
    if ((handle == NULL && !retain_primary(block, &handle)) ||
        (driver.cuCtxGetId != NULL && !CALL(cuCtxGetId, handle, &id)) ||
        (block->context != NULL && id != block->context_id &&
         !oriel_gpu_fail("the memory's context has been destroyed")) ||
        !CALL(cuCtxPushCurrent, handle)) {
        release_primary();
        return false;
    }
    current = context_for(handle, id);
    /* A stream that blocked would wait for the program's kernels on the default stream. */
    if (current->stream == NULL && CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING))
        current->stream = stream;
    if (current->stream != NULL && current->stage == NULL &&
        CALL(cuMemHostAlloc, stage, ORIEL_GPU_PIECE_MAX, CU_HOST_ALLOC_PORTABLE))
        current->stage = *stage;
    *stage = current->stage;
    if (*stage == NULL)
        leave();
    return *stage != NULL;
}

static plane_t plane_of(const oriel_vector_t *vector)
{
    return (plane_t){
        .memory_type = CU_MEMORY_UNIFIED, .device = vector->start, .pitch = (size_t)vector->stride};
}

/* The driver may refuse a pitch that is too large, or that it did not choose itself. */
static bool copy(const oriel_vector_t *to, const oriel_vector_t *from)
{
    size_t length = (size_t)to->length;
    if (to->rows == 1 || (to->stride == to->length && from->stride == to->length))
        return CALL(cuMemcpyAsync, to->start, from->start, length * (size_t)to->rows,
                    current->stream);
    if (driver.cuMemcpy2DAsync != NULL && to->stride >= to->length && from->stride >= to->length) {
        copy_2d_t rows = {plane_of(from), plane_of(to), length, (size_t)to->rows};
        int code = driver.cuMemcpy2DAsync(&rows, current->stream);
        if (code != CU_INVALID_VALUE)
            return succeeded("cuMemcpy2DAsync", code);
    }
    for (int64_t row = 0; row < to->rows; row++)
        if (!CALL(cuMemcpyAsync, to->start + row * to->stride, from->start + row * from->stride,
                  length, current->stream))
            return false;
    return true;
}

static bool wait_for_copies(void)
{
    return CALL(cuStreamSynchronize, current->stream);
}

static bool share(int64_t address, oriel_gpu_export_t *shared)
{
    size_t size;
    ipc_handle_t handle;
    if (!CALL(cuMemGetAddressRange, &shared->start, &size, address) ||
        !CALL(cuIpcGetMemHandle, &handle, shared->start))
        return false;
    shared->end = shared->start + (int64_t)size;
    memcpy(shared->handle, handle.bytes, sizeof handle);
    return true;
}

static bool open_handle(const oriel_gpu_export_t *shared, int64_t *address)
{
    ipc_handle_t handle;
    memcpy(handle.bytes, shared->handle, sizeof handle);
    return CALL(cuIpcOpenMemHandle, address, handle, CU_IPC_LAZY_PEER_ACCESS);
}

static void close_handle(int64_t address)
{
    driver.cuIpcCloseMemHandle(address);
}

const oriel_gpu_runtime_t oriel_gpu_cuda = {
    .kinds = "cuda,cuda:device,cuda:managed,cuda:host",
    .bind = bind_driver,
    .locate = locate,
    .enter = enter,
    .leave = leave,
    .copy = copy,
    .wait = wait_for_copies,
    .share = share,
    .open = open_handle,
    .close = close_handle,
};
