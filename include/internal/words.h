/* A routine of any ABI. MPI's handles differ between ABIs, but every argument and result of the
 * routines that Oriel exports travels as one machine word. */
#ifndef ORIEL_INTERNAL_WORDS_H
#define ORIEL_INTERNAL_WORDS_H

#include <stdint.h>

typedef uintptr_t word_t;

/* As many as the longest routine has. A shorter one's extra words are read, passed on and never
 * used. */
#define PARAMETERS                                                                                 \
    word_t a, word_t b, word_t c, word_t d, word_t e, word_t f, word_t g, word_t h, word_t i,      \
        word_t j, word_t k, word_t l, word_t m, word_t n, word_t o
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o

typedef word_t routine_fn(PARAMETERS);

/* After a call, this forbids a tail call, which would write those extra words back. */
#define FORBID_TAIL_CALL() __asm__ volatile("")

#endif
