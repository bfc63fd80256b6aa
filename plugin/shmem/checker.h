/* Requests to valgrind. Outside it, each costs a few instructions and does nothing. */
#ifndef ORIEL_SHMEM_CHECKER_H
#define ORIEL_SHMEM_CHECKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <valgrind/memcheck.h>

/* Whether the tool is memcheck. No other answers this request. */
static inline bool oriel_checker_is_memcheck(void)
{
    return VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(NULL, 0) != 0;
}

/* Says that another process, the kernel or a network card may have written these bytes, so that
 * memcheck takes them as initialised. Bytes that are freed or out of bounds stay so. */
static inline void oriel_checker_written(const void *address, int64_t size)
{
    (void)VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, size);
}

#endif
