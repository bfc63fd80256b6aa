#include "route/issuer.h"

int oriel_thread_number(void)
{
    static atomic_uint threads;
    static _Thread_local unsigned ordinal;
    if (ORIEL_UNLIKELY(ordinal == 0))
        ordinal = atomic_fetch_add(&threads, 1) + 1;
    return (int)((ordinal - 1) % ORIEL_ISSUER_WAITING);
}
