/* Allocations of every kind, and what the driver tells about a pointer. */
#include "mock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* New memory is not zeroed. Only its start is spoiled, so that a huge allocation stays cheap. */
enum { GARBAGE = 0xdb, GARBAGE_BYTES = 1 << 16, MAX_ALLOCATIONS = 1 << 18 };
static const size_t MAX_BYTES = (size_t)16 << 30;

static allocation_t *table[MAX_ALLOCATIONS];
allocation_t **allocations = table;
int allocation_count;

/* How many allocations start at `address` or below it. */
static int count_up_to(CUdeviceptr address)
{
    int low = 0, high = allocation_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

allocation_t *allocation_at(CUdeviceptr address)
{
    int count = count_up_to(address);
    allocation_t *last = count > 0 ? table[count - 1] : NULL;
    return last != NULL && address - last->address < last->bytes ? last : NULL;
}

allocation_t *allocation_add(allocation_t fields)
{
    if (allocation_count == MAX_ALLOCATIONS)
        misuse("the mock has no room for more than %d allocations", MAX_ALLOCATIONS);
    int index = count_up_to(fields.address);
    memmove(&table[index + 1], &table[index], (allocation_count++ - index) * sizeof *table);
    table[index] = record_new(sizeof fields);
    *table[index] = fields;
    table[index]->buffer_id = fresh_id();
    counters[MOCK_MAPPINGS] += fields.kind == IMPORTED;
    return table[index];
}

void allocation_free(allocation_t *allocation)
{
    if (streams_still_use(allocation))
        misuse("nobody has waited for a copy that uses the memory at %#llx", allocation->address);
    int index = count_up_to(allocation->address) - 1;
    memmove(&table[index], &table[index + 1], (--allocation_count - index) * sizeof *table);
    block_t *block = allocation->block;
    if (allocation->kind == IMPORTED && !allocation_is_stale(allocation))
        block->head->importers[allocation->source.offset / GRANULE]--;
    if (block == NULL)
        munmap(allocation->data, allocation->bytes);
    else if (allocation->kind == IMPORTED)
        block_unmap(block);
    else
        block_give_back(block, allocation->address - block->address, allocation->bytes);
    counters[MOCK_MAPPINGS] -= allocation->kind == IMPORTED;
    free(allocation);
}

void allocations_free_in(CUcontext context)
{
    for (int i = allocation_count - 1; i >= 0; i--) {
        if (table[i]->context == context)
            allocation_free(table[i]);
    }
}

bool allocation_is_stale(const allocation_t *allocation)
{
    const handle_t *source = &allocation->source;
    return allocation->kind == IMPORTED &&
           allocation->block->head->buffer_ids[source->offset / GRANULE] != source->buffer_id;
}

static CUresult allocate(kind_t kind, size_t bytes, CUdeviceptr *address)
{
    CUcontext context = context_current();
    allocation_t fields = {.bytes = bytes, .kind = kind, .device = context->device};
    size_t offset = 0;
    if (bytes == 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (bytes > MAX_BYTES)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (kind == MANAGED || kind == PINNED) {
        fields.data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (fields.data == MAP_FAILED)
            return CUDA_ERROR_OUT_OF_MEMORY;
        fields.address = (uintptr_t)fields.data;
    } else {
        fields.block = block_take(context->device, bytes, &offset);
        if (fields.block == NULL)
            return CUDA_ERROR_OUT_OF_MEMORY;
        fields.data = fields.block->data + offset;
        fields.address = fields.block->address + offset;
    }
    fields.context = kind == POOLED ? NULL : context;
    memset(fields.data, GARBAGE, bytes < GARBAGE_BYTES ? bytes : GARBAGE_BYTES);
    uint64_t buffer_id = allocation_add(fields)->buffer_id;
    if (fields.block != NULL)
        fields.block->head->buffer_ids[offset / GRANULE] = buffer_id;
    *address = fields.address;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    CALL(NEEDS_CONTEXT, allocate(DEVICE, bytes, address));
}

static CUresult allocate_from_pool(size_t bytes, CUstream stream, CUdeviceptr *address)
{
    CUresult code = stream_find(stream, &stream);
    return code != CUDA_SUCCESS ? code : allocate(POOLED, bytes, address);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream)
{
    CALL(NEEDS_CONTEXT, allocate_from_pool(bytes, stream, address));
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    CALL(NEEDS_CONTEXT, flags == CU_MEM_ATTACH_GLOBAL ? allocate(MANAGED, bytes, address)
                                                      : CUDA_ERROR_INVALID_VALUE);
}

static CUresult allocate_pinned(size_t bytes, unsigned flags, void **memory)
{
    enum { ALL_FLAGS = 7 };
    CUdeviceptr address;
    CUresult code =
        flags > ALL_FLAGS ? CUDA_ERROR_INVALID_VALUE : allocate(PINNED, bytes, &address);
    if (code == CUDA_SUCCESS)
        *memory = (void *)(uintptr_t)address;
    return code;
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    CALL(NEEDS_CONTEXT, allocate_pinned(bytes, flags, memory));
}

static CUresult free_at(CUdeviceptr address, bool is_pinned)
{
    allocation_t *allocation = allocation_at(address);
    if (allocation == NULL || allocation->address != address || allocation->kind == IMPORTED ||
        (allocation->kind == PINNED) != is_pinned)
        return CUDA_ERROR_INVALID_VALUE;
    allocation_free(allocation);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    CALL(NEEDS_CONTEXT, free_at(address, false));
}

CUresult cuMemFreeHost(void *memory)
{
    CALL(NEEDS_CONTEXT, free_at((uintptr_t)memory, true));
}

static CUresult get_range(CUdeviceptr address, CUdeviceptr *base, size_t *bytes)
{
    const allocation_t *allocation = allocation_at(address);
    counters[MOCK_QUERIES]++;
    if (allocation == NULL || allocation->kind == PINNED)
        return CUDA_ERROR_NOT_FOUND;
    if (base != NULL)
        *base = allocation->address;
    if (bytes != NULL)
        *bytes = allocation->bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes, CUdeviceptr address)
{
    CALL(NEEDS_CONTEXT, get_range(address, base, bytes));
}

/* Every attribute of memory that the driver does not know is zero. */
static void get_attribute(const allocation_t *allocation, int attribute, void *value)
{
    const allocation_t known = allocation != NULL ? *allocation : (allocation_t){0};
    unsigned type = known.kind == PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)value = known.context;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = allocation != NULL ? type : 0;
        break;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        *(unsigned *)value = known.is_synchronous;
        break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)value = known.buffer_id;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = known.kind == MANAGED;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = known.device;
        break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        *(unsigned *)value = allocation != NULL && known.kind == DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)value = known.address;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = known.bytes;
        break;
    default:
        misuse("the mock lacks attribute %d", attribute);
    }
}

static CUresult get_attributes(unsigned count, const int *attributes, void **values,
                               CUdeviceptr address)
{
    const allocation_t *allocation = allocation_at(address);
    for (unsigned i = 0; i < count; i++)
        get_attribute(allocation, attributes[i], values[i]);
    return CUDA_SUCCESS;
}

/* A query counts even if it is refused. */
CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values, CUdeviceptr address)
{
    CUresult code = call_begin(__func__, NEEDS_INIT);
    counters[MOCK_QUERIES]++;
    if (code == CUDA_SUCCESS)
        code = get_attributes(count, attributes, values, address);
    return call_end(code);
}

/* Setting it completes the synchronous copies that have returned early. */
static CUresult set_attribute(allocation_t *allocation, int attribute, const unsigned *value)
{
    if (allocation == NULL || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        return CUDA_ERROR_INVALID_VALUE;
    allocation->is_synchronous = *value != 0;
    if (allocation->is_synchronous && allocation->context != NULL &&
        allocation->context->default_stream != NULL)
        stream_drain(allocation->context->default_stream);
    return CUDA_SUCCESS;
}

CUresult cuPointerSetAttribute(const void *value, int attribute, CUdeviceptr address)
{
    CALL(NEEDS_INIT, set_attribute(allocation_at(address), attribute, value));
}
