/* Stands in for the default device, as ucx.so on ORIEL_DEVICE_PATH. It is the real one, except that
 * it declines each window that has the hint "decline", or with DECLINE_ALL set every window. */
#include <dlfcn.h>
#include <oriel/device.h>
#include <stdlib.h>
#include <string.h>

/* The header declares the table constant, but this one is filled as the library loads. */
ORIEL_EXPORT oriel_device_v1_t table __asm__("oriel_device_v1");

static const oriel_device_v1_t *real;
static const oriel_host_t *host;

static oriel_status_t start(const oriel_host_t *shim, const oriel_device_v1_t *inner)
{
    host = shim;
    return real->MPID_Init(shim, inner);
}

static bool declines(const oriel_win_params_t *params)
{
    bool is_asked = getenv("DECLINE_ALL") != NULL;
    for (size_t i = 0; i < params->hints.count; i++)
        is_asked |= strcmp(params->hints.items[i].key, "decline") == 0;
    return is_asked;
}

#define DEFINE_CONSTRUCTOR(name)                                                                   \
    static oriel_status_t name(oriel_win_params_t *params, oriel_dev_win_t **win)                  \
    {                                                                                              \
        return declines(params) ? host->fail(ORIEL_DECLINED, "the \"test\" asked for it")          \
                                : real->MPID_Win_##name(params, win);                              \
    }

DEFINE_CONSTRUCTOR(create)
DEFINE_CONSTRUCTOR(allocate)
DEFINE_CONSTRUCTOR(allocate_shared)
DEFINE_CONSTRUCTOR(create_dynamic)

__attribute__((constructor)) static void copy_table(void)
{
    void *library = dlopen(REAL_DEVICE, RTLD_NOW);
    real = library != NULL ? dlsym(library, "oriel_device_v1") : NULL;
    if (real == NULL)
        return; /* the shim refuses the empty table */
    table = *real;
    table.MPID_Init = start;
    table.MPID_Win_create = create;
    table.MPID_Win_allocate = allocate;
    table.MPID_Win_allocate_shared = allocate_shared;
    table.MPID_Win_create_dynamic = create_dynamic;
}
