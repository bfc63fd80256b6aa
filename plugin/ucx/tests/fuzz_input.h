/* What the fuzzers share. */
#ifndef ORIEL_UCX_TESTS_FUZZ_INPUT_H
#define ORIEL_UCX_TESTS_FUZZ_INPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct fuzz_input {
    const uint8_t *data;
    size_t size;
} fuzz_input_t;

/* The next byte, or 0 at the end. */
static inline uint8_t fuzz_byte(fuzz_input_t *input)
{
    if (input->size == 0)
        return 0;
    input->size--;
    return *input->data++;
}

static inline void fuzz_require(bool truth)
{
    if (!truth)
        abort();
}

#endif
