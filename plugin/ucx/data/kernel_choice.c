/* What all instruction sets share: the choice among them, and the sizes of the types. */
#include "data/kernels.h"

const oriel_kernels_t *oriel_kernels = &oriel_kernels_baseline;

void oriel_kernels_select(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2"))
        oriel_kernels = &oriel_kernels_avx2;
    oriel_kernels_avoid_aliasing = !__builtin_cpu_is("intel");
#endif
}
