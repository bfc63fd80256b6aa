/* The mock refuses, delays and faults where control.h says that it does. Rank 1 imports memory of
 * rank 0's. What must end a process is tried in a child. */
#include "promises.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define GIVES(call, code) CHECK_EQ(cu.call, CUDA_ERROR_##code)

enum { BYTES = 1024, LAZY = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS };

static CUstream stream;
static CUdeviceptr address;

/* The signal that ends a child which does `action`, or 0. */
static int signal_from(void (*action)(void))
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        signal(SIGABRT, SIG_DFL);
        close(STDERR_FILENO);
        action();
        _exit(0);
    }
    REQUIRE(waitpid(child, &status, 0) == child);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void touch(void)
{
    (void)*(volatile char *)(uintptr_t)address;
}

static void copy_and_wait(void)
{
    char byte;
    cu.cuMemcpyAsync(gpu_address(&byte), address, 1, stream);
    cu.cuStreamSynchronize(stream);
}

static void free_under_a_copy(void)
{
    cu.cuMemcpyAsync(address, address + 1, 1, stream);
    cu.cuMemFree_v2(address);
}

static void only_device_memory_faults(void)
{
    for (gpu_memory_t memory = 0; memory < GPU_MEMORIES; memory++) {
        void *block = gpu_allocate(memory, BYTES);
        address = gpu_address(block);
        CHECK_EQ(signal_from(touch), memory == GPU_DEVICE || memory == GPU_POOLED ? SIGSEGV : 0);
        gpu_free(memory, block);
    }
}

static void copies_wait_for_their_stream(void)
{
    int64_t value = 1, *cells = gpu_pattern(GPU_DEVICE, BYTES, 0);
    address = gpu_address(cells);
    CU(cuMemcpyAsync(address, gpu_address(&value), CELL, stream));
    value = 2;
    CHECK(gpu_cell(cells) == 0 && mock.count(MOCK_PENDING_COPIES) == 1);
    CU(cuStreamSynchronize(stream));
    CHECK_EQ(gpu_cell(cells), 2);
    GIVES(cuMemcpyAsync(address + 1, address, BYTES, stream), INVALID_VALUE);
    CHECK_EQ(signal_from(free_under_a_copy), SIGABRT);

    CHECK_EQ(mock.count(MOCK_DEFAULT_STREAM_USES), 0);
    CU(cuMemcpy(address + CELL, address, CELL));
    CHECK(gpu_cell(cells + 1) == 0 && mock.count(MOCK_DEFAULT_STREAM_USES) == 1);
    CU(cuStreamSynchronize(NULL));
    CHECK_EQ(gpu_cell(cells + 1), 2);

    mock.fail("cuStreamSync", 2, 1, CUDA_ERROR_ECC_UNCORRECTABLE);
    CU(cuStreamSynchronize(stream));
    CU(cuMemcpyAsync(address + 2 * CELL, address, CELL, stream));
    GIVES(cuStreamSynchronize(stream), ECC_UNCORRECTABLE);
    CU(cuStreamSynchronize(stream));
    CHECK(gpu_cell(cells + 2) == 0 && mock.count(MOCK_INJECTED) == 1);
    gpu_free(GPU_DEVICE, cells);
}

static void pitches_have_limits(void)
{
    void *block = gpu_allocate(GPU_DEVICE, BYTES);
    copy_side_t side = {.memory_type = CU_MEMORYTYPE_UNIFIED, .device = gpu_address(block)};
    CUDA_MEMCPY2D rows = {side, side, .width = CELL, .height = 1};
    rows.to.pitch = CELL;
    rows.from.pitch = CELL - 1;
    GIVES(cuMemcpy2DAsync_v2(&rows, stream), INVALID_VALUE);
    rows.from.pitch = (size_t)MOCK_MAX_PITCH + 1;
    GIVES(cuMemcpy2DAsync_v2(&rows, stream), INVALID_VALUE);
    rows.from.pitch = MOCK_MAX_PITCH;
    CU(cuMemcpy2DAsync_v2(&rows, stream));
    mock.refuse_odd_pitches(true);
    GIVES(cuMemcpy2DAsync_v2(&rows, stream), INVALID_VALUE);
    CU(cuStreamSynchronize(stream));
    gpu_free(GPU_DEVICE, block);
}

static void *allocate_in_a_thread(void *unused)
{
    GIVES(cuMemAlloc_v2(&address, BYTES), INVALID_CONTEXT);
    return unused;
}

static void contexts_take_their_resources_along(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, allocate_in_a_thread, NULL) == 0);
    pthread_join(thread, NULL);

    CUcontext first, second;
    CUstream kept = stream;
    unsigned long long ids[2];
    void *pinned;
    CU(cuCtxCreate_v2(&first, 0, 1));
    CU(cuCtxGetId(NULL, &ids[0]));
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CU(cuMemHostAlloc(&pinned, BYTES, 0));
    CU(cuCtxDestroy_v2(first));
    GIVES(cuCtxGetId(first, &ids[1]), CONTEXT_IS_DESTROYED);
    GIVES(cuMemFreeHost(pinned), INVALID_VALUE);
    CU(cuCtxCreate_v2(&second, 0, 1));
    CU(cuCtxGetId(second, &ids[1]));
    CHECK(second == first && ids[0] != ids[1]);
    CHECK_EQ(signal_from(copy_and_wait), SIGABRT);
    CU(cuCtxDestroy_v2(second));
    stream = kept;
}

static void export_twice(CUipcMemHandle *handles)
{
    CUdeviceptr opened;
    char *block = gpu_pattern(GPU_DEVICE, BYTES, 1), *pooled = gpu_allocate(GPU_POOLED, BYTES);
    CHECK(pooled == block + BYTES);
    GIVES(cuIpcGetMemHandle(&handles[0], gpu_address(pooled)), INVALID_VALUE);
    CU(cuIpcGetMemHandle(&handles[0], gpu_address(block + 100)));
    GIVES(cuIpcOpenMemHandle_v2(&opened, handles[0], LAZY), INVALID_CONTEXT);
    MPI_Send(&handles[0], sizeof *handles, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    await_notice(MPI_COMM_WORLD, 1);
    gpu_free(GPU_DEVICE, block);
    CHECK_EQ(mock.count(MOCK_FREED_WHILE_MAPPED), 1);
    CHECK(gpu_pattern(GPU_DEVICE, BYTES, 2) == block);
    CU(cuIpcGetMemHandle(&handles[1], gpu_address(block)));
    MPI_Send(&handles[1], sizeof *handles, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
}

static void import_twice(CUipcMemHandle *handles)
{
    CUdeviceptr again;
    CUcontext other;
    MPI_Recv(&handles[0], sizeof *handles, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    GIVES(cuIpcOpenMemHandle_v2(&address, handles[0], 0), INVALID_VALUE);
    CU(cuIpcOpenMemHandle_v2(&address, handles[0], LAZY));
    CU(cuIpcOpenMemHandle_v2(&again, handles[0], LAZY));
    CU(cuIpcCloseMemHandle(again));
    CHECK(again == address && gpu_holds((void *)(uintptr_t)address, BYTES, 1));
    CU(cuCtxCreate_v2(&other, 0, 0));
    GIVES(cuIpcOpenMemHandle_v2(&again, handles[0], LAZY), INVALID_CONTEXT);
    CU(cuCtxDestroy_v2(other));
    CU(cuCtxCreate_v2(&other, 0, MOCK_LONE_DEVICE));
    GIVES(cuIpcOpenMemHandle_v2(&again, handles[0], LAZY), PEER_ACCESS_UNSUPPORTED);
    CU(cuCtxDestroy_v2(other));
    CHECK_EQ(signal_from(copy_and_wait), 0);
    notify(MPI_COMM_WORLD, 0);

    MPI_Recv(&handles[1], sizeof *handles, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(signal_from(copy_and_wait), SIGABRT);
    GIVES(cuIpcOpenMemHandle_v2(&again, handles[1], LAZY), ALREADY_MAPPED);
    CU(cuIpcCloseMemHandle(address));
    GIVES(cuIpcOpenMemHandle_v2(&again, handles[0], LAZY), INVALID_HANDLE);
    CU(cuIpcOpenMemHandle_v2(&again, handles[1], LAZY));
    CHECK(gpu_holds((void *)(uintptr_t)again, BYTES, 2));
}

static void rule(void)
{
    CUipcMemHandle handles[2];
    int count;
    mock_load();
    GIVES(cuDeviceGetCount(&count), NOT_INITIALIZED);
    gpu_use_device(0);
    GIVES(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), INVALID_CONTEXT);
    CU(cuCtxPushCurrent_v2(gpu_context()));
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    if (world_rank == 0) {
        only_device_memory_faults();
        copies_wait_for_their_stream();
        pitches_have_limits();
        contexts_take_their_resources_along();
        export_twice(handles);
    } else if (world_rank == 1) {
        import_twice(handles);
    }
    meet(MPI_COMM_WORLD);
    CU(cuDevicePrimaryCtxReset_v2(0));
    GIVES(cuMemAlloc_v2(&address, BYTES), CONTEXT_IS_DESTROYED);
    CHECK_EQ(mock.count(MOCK_MAPPINGS), 0);
    mock.deinitialize();
    GIVES(cuDeviceGetCount(&count), DEINITIALIZED);
}

int main(int argc, char **argv)
{
    return check_run(argc, argv, rule);
}
