/* Streams. Each is a queue of copies, which happen in order when somebody waits for it. */
#include "mock.h"

#include <stdlib.h>
#include <string.h>

/* The handles CU_STREAM_LEGACY and CU_STREAM_PER_THREAD, which like NULL name a default stream. */
enum { LAST_DEFAULT_HANDLE = 2 };

/* A stream's record is never freed, so that a late use is recognized. */
struct CUstream_st {
    CUstream next;
    CUcontext context;
    copy_t *first, **end;
    bool is_blocking, is_destroyed, was_queried;
};

static CUstream streams;

static CUstream stream_new(bool is_blocking)
{
    CUstream stream = record_new(sizeof *stream);
    stream->next = streams;
    stream->context = context_current();
    stream->end = &stream->first;
    stream->is_blocking = is_blocking;
    return streams = stream;
}

static CUstream lookup(CUstream handle)
{
    CUstream stream = streams;
    while (stream != NULL && stream != handle)
        stream = stream->next;
    return stream;
}

CUresult stream_find(CUstream handle, CUstream *stream)
{
    CUcontext context = context_current();
    if ((uintptr_t)handle <= LAST_DEFAULT_HANDLE) {
        if (context->default_stream == NULL)
            context->default_stream = stream_new(true);
        handle = context->default_stream;
    }
    if ((*stream = lookup(handle)) == NULL)
        return CUDA_ERROR_INVALID_HANDLE;
    if (handle->is_destroyed)
        misuse("the stream has been destroyed, or its context has");
    counters[MOCK_DEFAULT_STREAM_USES] += handle->is_blocking;
    return CUDA_SUCCESS;
}

void stream_append(CUstream stream, copy_t copy)
{
    copy_t *last = record_new(sizeof *last);
    *last = copy;
    *stream->end = last;
    stream->end = &last->next;
    stream->was_queried = false;
    counters[MOCK_PENDING_COPIES]++;
}

static void check_mapping(const place_t *place)
{
    if (place->allocation != NULL && allocation_is_stale(place->allocation))
        misuse("a copy uses the mapping at %#llx, whose exporter has freed the memory",
               place->allocation->address);
}

static void perform(const copy_t *copy)
{
    check_mapping(&copy->to);
    check_mapping(&copy->from);
    for (size_t row = 0; row < copy->height; row++)
        memmove(copy->to.data + row * copy->to.pitch, copy->from.data + row * copy->from.pitch,
                copy->width);
}

static void empty(CUstream stream, bool performs)
{
    while (stream->first != NULL) {
        copy_t *copy = stream->first;
        if (performs)
            perform(copy);
        stream->first = copy->next;
        free(copy->staged);
        free(copy);
        counters[MOCK_PENDING_COPIES]--;
    }
    stream->end = &stream->first;
}

void stream_drain(CUstream stream)
{
    empty(stream, true);
}

void streams_destroy_in(CUcontext context)
{
    for (CUstream stream = streams; stream != NULL; stream = stream->next) {
        if (stream->context == context) {
            empty(stream, false);
            stream->is_destroyed = true;
        }
    }
    context->default_stream = NULL;
}

bool streams_still_use(const allocation_t *allocation)
{
    for (CUstream stream = streams; stream != NULL; stream = stream->next) {
        for (const copy_t *copy = stream->first; copy != NULL; copy = copy->next) {
            if (copy->to.allocation == allocation || copy->from.allocation == allocation)
                return true;
        }
    }
    return false;
}

static CUresult create(unsigned flags, CUstream *stream)
{
    if (flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    *stream = stream_new(flags != CU_STREAM_NON_BLOCKING);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    CALL(NEEDS_CONTEXT, create(flags, stream));
}

/* Nobody can wait for the copies that are left, so they never happen. */
static CUresult destroy(CUstream stream)
{
    if (lookup(stream) == NULL)
        return CUDA_ERROR_INVALID_HANDLE;
    CUresult code = stream_find(stream, &stream);
    stream->is_destroyed = true;
    return code;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    CALL(NEEDS_CONTEXT, destroy(stream));
}

/* A query finds a stream with new copies busy, and the next one finds them done. */
static CUresult finish(CUstream stream, bool only_asks)
{
    CUresult code = stream_find(stream, &stream);
    if (code != CUDA_SUCCESS)
        return code;
    if (only_asks && stream->first != NULL && !stream->was_queried) {
        stream->was_queried = true;
        return CUDA_ERROR_NOT_READY;
    }
    stream_drain(stream);
    return CUDA_SUCCESS;
}

static CUresult wait_call(const char *name, CUstream stream, bool only_asks)
{
    CUresult code = call_begin(name, NEEDS_CONTEXT);
    if (code == CUDA_SUCCESS)
        code = finish(stream, only_asks);
    else if (call_was_injected() && lookup(stream) != NULL)
        empty(stream, false);
    return call_end(code);
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return wait_call(__func__, stream, false);
}

CUresult cuStreamQuery(CUstream stream)
{
    return wait_call(__func__, stream, true);
}
