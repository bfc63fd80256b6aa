/* The test that keeps the fast paths, in the shim and the device, away from GPU memory. */
#ifndef ORIEL_INTERNAL_GUARD_H
#define ORIEL_INTERNAL_GUARD_H

#include <stdbool.h>
#include <stdint.h>

/* For a word that other threads change. GCC would load an atomic into a register first. */
static inline __attribute__((always_inline)) bool oriel_word_is_zero(const uint64_t *word)
{
#if defined(__x86_64__)
    bool is_zero;
    __asm__ volatile("cmpq $0, %1" : "=@ccz"(is_zero) : "m"(*word));
    return is_zero;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED) == 0;
#endif
}

#endif
