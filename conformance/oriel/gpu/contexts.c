/* The program's contexts and devices are its own, to choose, destroy and reset. */
#include "promises.h"

enum { BYTES = 4096 };

static CUcontext current(void)
{
    CUcontext context;
    CU(cuCtxGetCurrent(&context));
    return context;
}

static CUcontext new_context(CUdevice device)
{
    CUcontext context;
    CU(cuCtxCreate_v2(&context, 0, device));
    CU(cuCtxPopCurrent_v2(&context));
    return context;
}

static void use_every_routine(window_t *w)
{
    CUcontext before = current();
    int64_t *buffer = gpu_pattern(GPU_DEVICE, 2 * CELL, 0);
    MPI_Win_lock_all(0, w->win);
    for (int turn = 0; turn < 2 * ROUTINES; turn++) {
        operation_t call = operation_on_cell(w, turn % 2 == 0 ? w->rank : w->next, turn, buffer);
        call.origin = call.compare = buffer + 1;
        CHECK_OK(operation_start(turn / 2, &call));
        CHECK(current() == before);
        MPI_Win_flush_all(w->win);
        CHECK(current() == before);
    }
    MPI_Win_unlock_all(w->win);
    gpu_free(GPU_DEVICE, buffer);
    check_round_trip(w, GPU_DEVICE, BYTES, 1);
}

/* Under no context, under the memory's own, and under one on another device. */
static void current_context_stays(void)
{
    CUcontext other = new_context(1), choices[] = {NULL, gpu_context(), other}, popped;
    int64_t contexts = mock.count(MOCK_CONTEXTS);
    for (int i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i] != NULL)
            CU(cuCtxPushCurrent_v2(choices[i]));
        on_device_windows(BYTES, use_every_routine);
        on_gpu_window(WINDOW_CREATE_MALLOC, GPU_POOLED, BYTES, use_every_routine);
        CHECK(current() == choices[i]);
        if (choices[i] != NULL)
            CU(cuCtxPopCurrent_v2(&popped));
        CHECK(current() == NULL);
    }
    CHECK_EQ(mock.count(MOCK_CONTEXTS), contexts);
    CU(cuCtxDestroy_v2(other));
}

static void trip(window_t *w)
{
    check_round_trip(w, GPU_DEVICE, BYTES, 2);
    check_round_trip(w, GPU_HOST, BYTES, 3);
}

/* The buffers' context goes while the window stays, and takes Oriel's stream and mappings along. */
static void window_outlives_contexts(window_t *w)
{
    CUcontext primary = gpu_context();
    for (int round = 0; round < 3; round++) {
        CUcontext context = new_context(0);
        gpu_use_context(context);
        check_round_trip(w, GPU_DEVICE, BYTES, 4 + round);
        CU(cuCtxDestroy_v2(context));
    }
    for (int round = 0; round < 3; round++) {
        gpu_use_device(1);
        check_round_trip(w, GPU_DEVICE, BYTES, 7 + round);
        CU(cuDevicePrimaryCtxReset_v2(1));
        CU(cuDevicePrimaryCtxRelease_v2(1));
    }
    gpu_use_context(primary);
}

/* Only one context of a device may open a process's handles, and here two have a use for them. */
static void two_contexts_reach_one_target(window_t *w)
{
    CUcontext primary = gpu_context(), second = new_context(0);
    check_round_trip(w, GPU_DEVICE, BYTES, 10);
    gpu_use_context(second);
    check_round_trip(w, GPU_DEVICE, BYTES, 11);
    on_device_windows(BYTES, trip);
    CU(cuCtxDestroy_v2(second));
    gpu_use_context(primary);
    check_round_trip(w, GPU_DEVICE, BYTES, 12);
}

static void buffers_on_each_device(window_t *w)
{
    for (int device = 0; device < MOCK_DEVICES; device++) {
        check_case("buffers on device %d", device);
        gpu_use_device(device);
        check_round_trip(w, GPU_DEVICE, BYTES, 13 + device);
        use_every_routine(w);
    }
}

/* Pooled memory has no context, and here its device has no active primary one to stand in. */
static void pooled_memory_needs_no_primary_context(void)
{
    CUcontext primary = gpu_context(), context = new_context(1);
    int64_t contexts = mock.count(MOCK_CONTEXTS);
    gpu_use_context(context);
    on_gpu_window(WINDOW_CREATE_MALLOC, GPU_POOLED, BYTES, use_every_routine);
    CHECK_EQ(mock.count(MOCK_CONTEXTS), contexts);
    CU(cuCtxDestroy_v2(context));
    gpu_use_context(primary);
}

void context_promises(void)
{
    int64_t default_uses = mock.count(MOCK_DEFAULT_STREAM_USES);
    current_context_stays();
    pooled_memory_needs_no_primary_context();
    on_device_windows(BYTES, window_outlives_contexts);
    on_device_windows(BYTES, two_contexts_reach_one_target);
    for (int device = 0; device < MOCK_DEVICES; device++) {
        gpu_use_device(device);
        on_gpu_window(WINDOW_CREATE_MALLOC, GPU_DEVICE, BYTES, buffers_on_each_device);
    }
    gpu_use_device(0);
    for (int round = 0; round < 2; round++) {
        on_device_windows(BYTES, trip);
        CU(cuDevicePrimaryCtxReset_v2(0));
        gpu_use_device(0);
    }
    CHECK_EQ(mock.count(MOCK_DEFAULT_STREAM_USES), default_uses);
}
