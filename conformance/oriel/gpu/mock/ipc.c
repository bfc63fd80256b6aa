/* Handles through which another process on the node maps an allocation. */
#include "mock.h"

#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(handle_t) <= sizeof(CUipcMemHandle), "a handle must fit");

/* The nodes of a test are namespaces of one machine, and differ in their host names. */
static uint64_t this_node(void)
{
    char name[256] = "";
    uint64_t hash = 1;
    gethostname(name, sizeof name - 1);
    for (const char *letter = name; *letter != '\0'; letter++)
        hash = hash * 131 + (unsigned char)*letter;
    return hash;
}

/* A pointer into an allocation gives the handle of all of it. */
static CUresult get_handle(CUdeviceptr address, CUipcMemHandle *out)
{
    const allocation_t *allocation = allocation_at(address);
    if (allocation == NULL || allocation->kind != DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    handle_t handle;
    memset(&handle, 0, sizeof handle);
    handle.node = this_node();
    handle.block_id = allocation->block->head->id;
    handle.buffer_id = allocation->buffer_id;
    handle.address = allocation->address;
    handle.offset = allocation->address - allocation->block->address;
    handle.bytes = allocation->bytes;
    handle.process = getpid();
    handle.file = allocation->block->file;
    handle.device = allocation->device;
    memcpy(out, &handle, sizeof handle);
    return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
    CALL(NEEDS_CONTEXT, get_handle(address, handle));
}

static CUresult check_handle(const handle_t *handle, CUcontext context)
{
    if (handle->node != this_node() || handle->offset >= BLOCK_BYTES)
        return CUDA_ERROR_INVALID_HANDLE;
    if (handle->process == getpid())
        return CUDA_ERROR_INVALID_CONTEXT;
    if (handle->device != context->device &&
        (handle->device == MOCK_LONE_DEVICE || context->device == MOCK_LONE_DEVICE))
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    return CUDA_SUCCESS;
}

/* Looks at what this device has mapped of the exporter's. Sets `same` if it has this very handle.
 */
static CUresult check_mappings(const handle_t *handle, CUcontext context, allocation_t **same)
{
    for (int i = 0; i < allocation_count; i++) {
        const handle_t *other = &allocations[i]->source;
        if (allocations[i]->kind != IMPORTED || allocations[i]->device != context->device ||
            other->process != handle->process || other->device != handle->device)
            continue;
        if (allocations[i]->context != context)
            return CUDA_ERROR_INVALID_CONTEXT;
        if (other->buffer_id == handle->buffer_id)
            *same = allocations[i];
        else if (other->address < handle->address + handle->bytes &&
                 handle->address < other->address + other->bytes)
            return CUDA_ERROR_ALREADY_MAPPED;
    }
    return CUDA_SUCCESS;
}

static allocation_t *import(const handle_t *handle, CUcontext context)
{
    block_t *block = block_import(handle->process, handle->file, handle->block_id);
    if (block == NULL)
        return NULL;
    allocation_t fields = {.address = block->address + handle->offset,
                           .bytes = handle->bytes,
                           .data = block->data + handle->offset,
                           .kind = IMPORTED,
                           .context = context,
                           .device = context->device,
                           .block = block,
                           .source = *handle};
    if (allocation_is_stale(&fields)) {
        block_unmap(block);
        return NULL;
    }
    block->head->importers[handle->offset / GRANULE]++;
    return allocation_add(fields);
}

static CUresult open_handle(const CUipcMemHandle *given, unsigned flags, CUdeviceptr *address)
{
    CUcontext context = context_current();
    allocation_t *mapping = NULL;
    handle_t handle;
    memcpy(&handle, given, sizeof handle);
    if (flags != CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
        return CUDA_ERROR_INVALID_VALUE;
    CUresult code = check_handle(&handle, context);
    if (code == CUDA_SUCCESS)
        code = check_mappings(&handle, context, &mapping);
    if (code != CUDA_SUCCESS)
        return code;
    if (mapping == NULL && (mapping = import(&handle, context)) == NULL)
        return CUDA_ERROR_INVALID_HANDLE;
    mapping->opens++;
    counters[MOCK_OPENS]++;
    *address = mapping->address;
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    CALL(NEEDS_CONTEXT, open_handle(&handle, flags, address));
}

static CUresult close_handle(CUdeviceptr address)
{
    allocation_t *mapping = allocation_at(address);
    if (mapping == NULL || mapping->kind != IMPORTED || mapping->address != address)
        return CUDA_ERROR_INVALID_VALUE;
    if (mapping->context != context_current())
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--mapping->opens == 0)
        allocation_free(mapping);
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    CALL(NEEDS_CONTEXT, close_handle(address));
}
