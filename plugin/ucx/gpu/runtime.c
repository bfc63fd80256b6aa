#include "gpu/runtime.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char failure[ORIEL_GPU_FAILURE_MAX];

bool oriel_gpu_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
    return false;
}

const char *oriel_gpu_failure(void)
{
    return failure;
}
