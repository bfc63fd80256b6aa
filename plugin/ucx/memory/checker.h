/* What AddressSanitizer and valgrind need to know. Without them each call is a few instructions. */
#ifndef ORIEL_UCX_MEMORY_CHECKER_H
#define ORIEL_UCX_MEMORY_CHECKER_H

#include "base/util.h"

/* Valgrind's client requests are a fixed protocol: rotations that add up to nothing, and then an
 * instruction that does nothing. Speaking it here spares a build the need for valgrind's headers.
 * The answer is 0 unless a tool serves the request. */
static inline uint64_t oriel_checker_request(uint64_t request, const void *address, int64_t size)
{
    uint64_t words[6] = {request, (uint64_t)oriel_address(address), (uint64_t)size, 0, 0, 0};
#if defined(__x86_64__)
    uint64_t answer = 0;
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi;"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(words)
                     : "cc", "memory");
#elif defined(__aarch64__)
    register uint64_t answer __asm__("x3") = 0;
    register uint64_t *arguments __asm__("x4") = words;
    __asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61;"
                     "orr x10, x10, x10"
                     : "+r"(answer)
                     : "r"(arguments)
                     : "cc", "memory");
#endif
    return answer;
}

enum {
    ORIEL_VALGRIND_IS_RUNNING = 0x1001,
    ORIEL_MEMCHECK_DEFINE_IF_ADDRESSABLE = ('M' << 24 | 'C' << 16) + 11,
};

/* Whether any of valgrind's tools runs this process. */
static inline bool oriel_checker_is_valgrind(void)
{
    return oriel_checker_request(ORIEL_VALGRIND_IS_RUNNING, NULL, 0) != 0;
}

static inline bool oriel_checker_is_memcheck(void)
{
    return oriel_checker_request(ORIEL_MEMCHECK_DEFINE_IF_ADDRESSABLE, NULL, 0) != 0;
}

/* Says that another process, the kernel or a network card may have written these bytes, so that
 * memcheck takes them as initialised. Bytes that are freed or out of bounds stay so. */
static inline void oriel_checker_written(const void *address, int64_t size)
{
    oriel_checker_request(ORIEL_MEMCHECK_DEFINE_IF_ADDRESSABLE, address, size);
}

#endif
