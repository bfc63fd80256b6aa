/* What all instruction sets share: the choice among them, and the sizes of the types. */
#include "data/kernels.h"

const oriel_kernels_t *oriel_kernels = &oriel_kernels_baseline;

const uint8_t oriel_type_sizes[ORIEL_TYPE_COUNT] = {
    [ORIEL_TYPE_INT8] = 1,
    [ORIEL_TYPE_INT16] = 2,
    [ORIEL_TYPE_INT32] = 4,
    [ORIEL_TYPE_INT64] = 8,
    [ORIEL_TYPE_INT128] = 16,
    [ORIEL_TYPE_UINT8] = 1,
    [ORIEL_TYPE_UINT16] = 2,
    [ORIEL_TYPE_UINT32] = 4,
    [ORIEL_TYPE_UINT64] = 8,
    [ORIEL_TYPE_FLOAT] = 4,
    [ORIEL_TYPE_DOUBLE] = 8,
    [ORIEL_TYPE_LONG_DOUBLE] = sizeof(long double),
    [ORIEL_TYPE_FLOAT128] = 16,
    [ORIEL_TYPE_FLOAT_COMPLEX] = 8,
    [ORIEL_TYPE_DOUBLE_COMPLEX] = 16,
    [ORIEL_TYPE_LONG_DOUBLE_COMPLEX] = 2 * sizeof(long double),
    [ORIEL_TYPE_FLOAT128_COMPLEX] = 32,
    [ORIEL_TYPE_SHORT_INT] = 8,
    [ORIEL_TYPE_INT_INT] = 8,
    [ORIEL_TYPE_LONG_INT] = sizeof(long) + sizeof(int),
    [ORIEL_TYPE_FLOAT_INT] = 8,
    [ORIEL_TYPE_DOUBLE_INT] = 12,
    [ORIEL_TYPE_LONG_DOUBLE_INT] = sizeof(long double) + sizeof(int),
    [ORIEL_TYPE_FLOAT_FLOAT] = 8,
    [ORIEL_TYPE_DOUBLE_DOUBLE] = 16,
};

void oriel_kernels_select(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2"))
        oriel_kernels = &oriel_kernels_avx2;
    oriel_kernels_avoid_aliasing = !__builtin_cpu_is("intel");
#endif
}
