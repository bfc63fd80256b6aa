/* MPI_Alloc_mem and MPI_Free_mem: the device's pool, or failing that the host. */
#include "host/device.h"
#include "host/hints.h"
#include "host/runtime.h"
#include "object/raise.h"

ORIEL_EXPORT int oriel_MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    static const char call[] = "MPI_Alloc_mem";
    /* The host may call this itself as it starts. */
    if (!ORIEL_LOAD(oriel_runtime.has_device) && !oriel_runtime_has_mpi())
        return oriel_mpi.Alloc_mem(size, info, baseptr);
    if (size < 0)
        return oriel_raise(call, NULL,
                           oriel_refuse(MPI_ERR_SIZE, "size %jd is negative", (intmax_t)size));
    if (baseptr == NULL)
        return oriel_raise(call, NULL, oriel_refuse_null("baseptr"));
    oriel_device_require(call);
    oriel_hints_t hints;
    oriel_status_t status = oriel_hints_read(info, &hints);
    if (status == ORIEL_ERR_ARG)
        return oriel_raise(call, NULL, MPI_ERR_INFO);
    if (status == ORIEL_OK)
        status = oriel_device.MPID_Alloc_mem(size, hints, (void **)baseptr);
    oriel_hints_free(hints);
    return status == ORIEL_DECLINED ? oriel_mpi.Alloc_mem(size, info, baseptr)
                                    : oriel_finish(call, NULL, status);
}

ORIEL_EXPORT int oriel_MPI_Free_mem(void *base)
{
    oriel_status_t status =
        ORIEL_LOAD(oriel_runtime.has_device) ? oriel_device.MPID_Free_mem(base) : ORIEL_DECLINED;
    return status == ORIEL_DECLINED ? oriel_mpi.Free_mem(base)
                                    : oriel_finish("MPI_Free_mem", NULL, status);
}
