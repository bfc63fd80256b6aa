/* Devices, their contexts, and each thread's stack of current contexts. */
#include "mock.h"

#include <stdio.h>

enum { MAX_CONTEXTS = 32, MAX_DEPTH = 16 };

/* Each device's primary context comes first. A destroyed context's handle is used again, so only
 * its id tells the new context from the old. */
static struct CUctx_st contexts[MAX_CONTEXTS];
static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

CUcontext context_current(void)
{
    return depth > 0 ? stack[depth - 1] : NULL;
}

static bool is_context(CUcontext context)
{
    for (int i = 0; i < MAX_CONTEXTS; i++) {
        if (context == &contexts[i])
            return context->id != 0;
    }
    return false;
}

CUresult context_check(CUcontext context)
{
    if (!is_context(context))
        return CUDA_ERROR_INVALID_CONTEXT;
    return context->is_active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

static void activate(CUcontext context, CUdevice device)
{
    context->id = fresh_id();
    context->device = device;
    context->is_active = true;
    counters[MOCK_CONTEXTS]++;
}

static void deactivate(CUcontext context)
{
    if (!context->is_active)
        return;
    streams_destroy_in(context);
    allocations_free_in(context);
    context->is_active = false;
    counters[MOCK_CONTEXTS]--;
}

/* Runs `work` only if `device` exists. */
#define ON_DEVICE(device, work)                                                                    \
    ((device) >= 0 && (device) < MOCK_DEVICES ? (work) : CUDA_ERROR_INVALID_DEVICE)

static CUresult answer(int value, int *out)
{
    *out = value;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    CALL(NEEDS_INIT, ON_DEVICE(ordinal, answer(ordinal, device)));
}

CUresult cuDeviceGetCount(int *count)
{
    CALL(NEEDS_INIT, answer(MOCK_DEVICES, count));
}

static CUresult get_name(char *name, int room)
{
    snprintf(name, room, "a mock, whose times mean nothing");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device)
{
    CALL(NEEDS_INIT, ON_DEVICE(device, get_name(name, room)));
}

static CUresult get_attribute(int attribute, int *value)
{
    if (attribute != CU_DEVICE_ATTRIBUTE_MAX_PITCH)
        misuse("the mock lacks attribute %d", attribute);
    return answer(MOCK_MAX_PITCH, value);
}

CUresult cuDeviceGetAttribute(int *value, int attribute, CUdevice device)
{
    CALL(NEEDS_INIT, ON_DEVICE(device, get_attribute(attribute, value)));
}

static CUresult retain(CUdevice device, CUcontext *context)
{
    *context = &contexts[device];
    if (!contexts[device].is_active)
        activate(*context, device);
    contexts[device].retains++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    CALL(NEEDS_INIT, ON_DEVICE(device, retain(device, context)));
}

static CUresult release(CUcontext context)
{
    if (context->retains == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--context->retains == 0)
        deactivate(context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    CALL(NEEDS_INIT, ON_DEVICE(device, release(&contexts[device])));
}

static CUresult reset(CUcontext context)
{
    deactivate(context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    CALL(NEEDS_INIT, ON_DEVICE(device, reset(&contexts[device])));
}

static CUresult get_state(CUcontext context, unsigned *flags, int *is_active)
{
    if (flags == NULL || is_active == NULL)
        return CUDA_ERROR_INVALID_VALUE;
    *flags = 0;
    return answer(context->is_active, is_active);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active)
{
    CALL(NEEDS_INIT, ON_DEVICE(device, get_state(&contexts[device], flags, is_active)));
}

/* A primary context keeps its handle through a reset, so that may still be made current. */
static CUresult push(CUcontext context)
{
    if (!is_context(context))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!context->is_active && context >= &contexts[MOCK_DEVICES])
        misuse("the context has been destroyed");
    if (depth == MAX_DEPTH)
        misuse("%d contexts were pushed and not popped", depth);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    CALL(NEEDS_INIT, push(context));
}

static CUresult pop(CUcontext *context)
{
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    depth--;
    if (context != NULL)
        *context = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    CALL(NEEDS_INIT, pop(context));
}

static CUresult create(CUdevice device, CUcontext *context)
{
    for (int i = MOCK_DEVICES; i < MAX_CONTEXTS; i++) {
        if (!contexts[i].is_active) {
            *context = &contexts[i];
            activate(*context, device);
            return push(*context);
        }
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    (void)flags;
    CALL(NEEDS_INIT, ON_DEVICE(device, create(device, context)));
}

static CUresult destroy(CUcontext context)
{
    if (context_check(context) != CUDA_SUCCESS || context < &contexts[MOCK_DEVICES])
        return CUDA_ERROR_INVALID_CONTEXT;
    deactivate(context);
    return context == context_current() ? pop(NULL) : CUDA_SUCCESS;
}

CUresult cuCtxDestroy_v2(CUcontext context)
{
    CALL(NEEDS_INIT, destroy(context));
}

static CUresult get_current(CUcontext *context)
{
    *context = context_current();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    CALL(NEEDS_INIT, get_current(context));
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    CALL(NEEDS_CONTEXT, answer(context_current()->device, device));
}

static CUresult get_id(CUcontext context, unsigned long long *id)
{
    CUresult code = context_check(context);
    if (code == CUDA_SUCCESS)
        *id = context->id;
    return code;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    CALL(NEEDS_INIT, get_id(context != NULL ? context : context_current(), id));
}
