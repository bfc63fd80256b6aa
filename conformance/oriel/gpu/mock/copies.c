/* The calls that copy. They check their arguments at once, and leave the work to a stream. */
#include "mock.h"

#include <string.h>

static atomic_bool refuses_odd_pitches;

void mock_refuse_odd_pitches(bool refuses)
{
    refuses_odd_pitches = refuses;
}

static bool is_on_device(const place_t *place)
{
    return place->allocation != NULL && place->allocation->kind != PINNED;
}

static size_t span_of(const copy_t *copy, size_t pitch)
{
    return (copy->height - 1) * pitch + copy->width;
}

/* Fails if one side of the copy leaves its allocation, even for another that adjoins it. */
static bool locate(const copy_t *copy, CUdeviceptr address, size_t pitch, place_t *place)
{
    const allocation_t *allocation = allocation_at(address);
    *place = (place_t){allocation, (unsigned char *)(uintptr_t)address, pitch};
    if (allocation == NULL)
        return address != 0 && allocation_at(address + span_of(copy, pitch) - 1) == NULL;
    place->data = allocation->data + (address - allocation->address);
    return span_of(copy, pitch) <= allocation->bytes - (address - allocation->address);
}

/* Only a copy from host memory to host memory is complete on return. */
static void submit(CUstream stream, copy_t copy)
{
    int device_sides = is_on_device(&copy.to) + is_on_device(&copy.from);
    counters[MOCK_COPIES]++;
    counters[device_sides == 2 ? MOCK_DEVICE_TO_DEVICE_BYTES : MOCK_HOST_BYTES] +=
        (int64_t)(copy.width * copy.height);
    stream_append(stream, copy);
    if (device_sides == 0)
        stream_drain(stream);
}

/* A synchronous copy to a device may still return early: at once if it comes from a device, and
 * once its source has been staged if that is pageable. The memory's attribute can forbid that. */
static void submit_and_wait(CUstream stream, copy_t copy)
{
    if (is_on_device(&copy.to) && copy.from.allocation == NULL)
        copy.from.data = copy.staged = memcpy(record_new(copy.width), copy.from.data, copy.width);
    submit(stream, copy);
    if (!is_on_device(&copy.to) || copy.to.allocation->is_synchronous ||
        (copy.staged == NULL && !is_on_device(&copy.from)))
        stream_drain(stream);
}

static CUresult copy_row(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream,
                         void (*start)(CUstream, copy_t))
{
    copy_t copy = {.width = bytes, .height = 1};
    CUresult code = stream_find(stream, &stream);
    if (code != CUDA_SUCCESS || bytes == 0)
        return code;
    if (!locate(&copy, to, 0, &copy.to) || !locate(&copy, from, 0, &copy.from))
        return CUDA_ERROR_INVALID_VALUE;
    start(stream, copy);
    return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    CALL(NEEDS_CONTEXT, copy_row(to, from, bytes, NULL, submit_and_wait));
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    CALL(NEEDS_CONTEXT, copy_row(to, from, bytes, stream, submit));
}

static bool locate_side(const copy_t *copy, const copy_side_t *side, place_t *place)
{
    bool says_host = side->memory_type == CU_MEMORYTYPE_HOST;
    CUdeviceptr base = says_host ? (uintptr_t)side->host : side->device;
    if (side->pitch < copy->width + side->x || side->pitch > MOCK_MAX_PITCH ||
        !locate(copy, base + side->y * side->pitch + side->x, side->pitch, place))
        return false;
    if (says_host)
        return place->allocation == NULL || place->allocation->block == NULL;
    return side->memory_type == CU_MEMORYTYPE_UNIFIED ||
           (side->memory_type == CU_MEMORYTYPE_DEVICE && place->allocation != NULL);
}

static CUresult copy_rows(const CUDA_MEMCPY2D *request, CUstream stream)
{
    copy_t copy = {.width = request->width, .height = request->height};
    CUresult code = stream_find(stream, &stream);
    if (code != CUDA_SUCCESS || copy.width == 0 || copy.height == 0)
        return code;
    if (!locate_side(&copy, &request->to, &copy.to) ||
        !locate_side(&copy, &request->from, &copy.from))
        return CUDA_ERROR_INVALID_VALUE;
    if (refuses_odd_pitches && is_on_device(&copy.to) && is_on_device(&copy.from) &&
        (copy.to.pitch % GRANULE != 0 || copy.from.pitch % GRANULE != 0))
        return CUDA_ERROR_INVALID_VALUE;
    submit(stream, copy);
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *request, CUstream stream)
{
    CALL(NEEDS_CONTEXT, copy_rows(request, stream));
}
