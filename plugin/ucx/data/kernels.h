/* The inner loops. kernels.c is compiled once for each instruction set, and one is picked when the
 * device starts. No address needs any alignment. */
#ifndef ORIEL_UCX_DATA_KERNELS_H
#define ORIEL_UCX_DATA_KERNELS_H

#include <oriel/layout.h>

#include <stdbool.h>

/* Combines or copies `rows` runs of `length` bytes, a whole number of elements, into `to`. */
typedef void oriel_kernel_fn(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t length, int64_t rows);

typedef struct oriel_kernels {
    const char *name;
    oriel_kernel_fn *copy;
    /* NULL for NO_OP, and where the operation is not defined on the type. */
    oriel_kernel_fn *reduce[ORIEL_TYPE_COUNT][ORIEL_OP_COUNT];
} oriel_kernels_t;

extern const oriel_kernels_t oriel_kernels_baseline, oriel_kernels_avx2;
/* Whether long copies keep away from memcpy at the alignments where this processor's is slow. */
extern bool oriel_kernels_avoid_aliasing;

/* The kernels in use: the baseline, until the best for this processor has been selected. */
extern const oriel_kernels_t *oriel_kernels;
void oriel_kernels_select(void);

extern const uint8_t oriel_type_sizes[ORIEL_TYPE_COUNT];

#endif
