/* What every call goes through: the lock, the driver's state, counters and injected failures. */
#include "mock.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t counters[MOCK_COUNTERS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUresult state = CUDA_ERROR_NOT_INITIALIZED;
static const char *call_name;
static bool is_injected;

static struct {
    const char *name;
    int to_spare, times;
    CUresult code;
} injection;

static bool is_due_to_fail(const char *name)
{
    if (injection.name == NULL || strncmp(name, injection.name, strlen(injection.name)) != 0)
        return false;
    if (injection.to_spare > 0) {
        injection.to_spare--;
        return false;
    }
    if (injection.times == 0)
        return false;
    injection.times--;
    return true;
}

CUresult call_begin(const char *name, needs_t needs)
{
    pthread_mutex_lock(&lock);
    call_name = name;
    counters[MOCK_CALLS]++;
    is_injected = is_due_to_fail(name);
    if (is_injected)
        return injection.code;
    if (needs != NEEDS_NOTHING && state != CUDA_SUCCESS)
        return state;
    return needs == NEEDS_CONTEXT ? context_check(context_current()) : CUDA_SUCCESS;
}

CUresult call_end(CUresult code)
{
    if (code != CUDA_SUCCESS && code != CUDA_ERROR_NOT_READY)
        counters[is_injected ? MOCK_INJECTED : MOCK_REFUSALS]++;
    pthread_mutex_unlock(&lock);
    return code;
}

bool call_was_injected(void)
{
    return is_injected;
}

void misuse(const char *format, ...)
{
    char text[256];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fprintf(stderr, "mock driver: %s: %s\n", call_name, text);
    abort();
}

void *record_new(size_t bytes)
{
    void *record = calloc(1, bytes);
    if (record == NULL)
        misuse("no memory for a record of %zu bytes", bytes);
    return record;
}

uint64_t fresh_id(void)
{
    static uint64_t last;
    return ++last;
}

int64_t mock_count(mock_counter_t counter)
{
    pthread_mutex_lock(&lock);
    int64_t count = counters[counter];
    pthread_mutex_unlock(&lock);
    return count;
}

void mock_fail(const char *name, int nth, int times, CUresult code)
{
    pthread_mutex_lock(&lock);
    injection.name = name;
    injection.to_spare = nth - 1;
    injection.times = times;
    injection.code = code;
    pthread_mutex_unlock(&lock);
}

void mock_deinitialize(void)
{
    pthread_mutex_lock(&lock);
    state = CUDA_ERROR_DEINITIALIZED;
    pthread_mutex_unlock(&lock);
}

static CUresult initialize(unsigned flags)
{
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (state == CUDA_ERROR_NOT_INITIALIZED) {
        atexit(mock_deinitialize);
        state = CUDA_SUCCESS;
    }
    return state;
}

CUresult cuInit(unsigned flags)
{
    CALL(NEEDS_NOTHING, initialize(flags));
}

static CUresult describe(CUresult code, const char **text)
{
    static const struct {
        CUresult code;
        const char *text;
    } errors[] = {
        {CUDA_SUCCESS, "no error"},
        {CUDA_ERROR_INVALID_VALUE, "invalid argument"},
        {CUDA_ERROR_OUT_OF_MEMORY, "out of memory"},
        {CUDA_ERROR_NOT_INITIALIZED, "the driver is not initialized"},
        {CUDA_ERROR_DEINITIALIZED, "the driver is shutting down"},
        {CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"},
        {CUDA_ERROR_INVALID_CONTEXT, "invalid context"},
        {CUDA_ERROR_MAP_FAILED, "mapping failed"},
        {CUDA_ERROR_ALREADY_MAPPED, "already mapped"},
        {CUDA_ERROR_ECC_UNCORRECTABLE, "uncorrectable ECC error"},
        {CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, "the devices are not peers"},
        {CUDA_ERROR_INVALID_HANDLE, "invalid handle"},
        {CUDA_ERROR_NOT_FOUND, "not found"},
        {CUDA_ERROR_NOT_READY, "not ready"},
        {CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context is destroyed"},
    };
    *text = NULL;
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        if (errors[i].code == code)
            *text = errors[i].text;
    }
    return *text != NULL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult code, const char **text)
{
    CALL(NEEDS_NOTHING, describe(code, text));
}
