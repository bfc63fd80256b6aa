/* Under mpi4py the native stack shows only the interpreter, so the interpreter is asked. */
#ifndef ORIEL_COMMON_PYTHON_H
#define ORIEL_COMMON_PYTHON_H

#include <stdbool.h>
#include <stddef.h>

typedef struct oriel_python_line {
    char *function, *file; /* the caller's buffers */
    size_t function_bytes, file_bytes;
    int line;
} oriel_python_line_t;

/* Describes the Python line that this thread is running, which must have called into mpi4py. Takes
 * the interpreter's lock. Returns false unless this is CPython and there is such a line. */
bool oriel_python_locate(oriel_python_line_t *place);

#endif
