/* The inner loops. kernels.c is compiled once for each instruction set, and one is picked when the
 * device starts. No address needs any alignment. */
#ifndef ORIEL_UCX_DATA_KERNELS_H
#define ORIEL_UCX_DATA_KERNELS_H

#include "common/cursor.h"

#include <stdbool.h>

/* Combines or copies `rows` runs of `length` bytes, a whole number of elements, into `to`. */
typedef void oriel_kernel_fn(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t length, int64_t rows);

/* Combines or copies adjacent bytes into the runs at `to`, in their order. */
typedef void oriel_scatter_fn(char *to, const oriel_runs_t *runs, const char *from);

typedef struct oriel_kernels {
    const char *name;
    oriel_kernel_fn *copy;
    /* NULL for NO_OP, and where the operation is not defined on the type. */
    oriel_kernel_fn *reduce[ORIEL_TYPE_COUNT][ORIEL_OP_COUNT];
    oriel_scatter_fn *scatter[ORIEL_TYPE_COUNT][ORIEL_OP_COUNT];
    /* Copies the runs at `from` to adjacent bytes. */
    void (*gather)(char *to, const oriel_runs_t *runs, const char *from);
    /* Copies the runs at `from` to the same runs at `to`. */
    void (*mirror)(char *to, const oriel_runs_t *runs, const char *from);
} oriel_kernels_t;

extern const oriel_kernels_t oriel_kernels_baseline, oriel_kernels_avx2;
/* Whether long copies keep away from memcpy at the alignments where this processor's is slow. */
extern bool oriel_kernels_avoid_aliasing;

/* The kernels in use: the baseline, until the best for this processor has been selected. */
extern const oriel_kernels_t *oriel_kernels;
void oriel_kernels_select(void);

#endif
