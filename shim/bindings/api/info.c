/* Hints, on their way to the device and back. */
#include "forward.h"
#include "host/hints.h"
#include "host/runtime.h"
#include "object/raise.h"

#include <string.h>

ORIEL_EXPORT int oriel_MPI_Win_set_info(MPI_Win handle, MPI_Info info)
{
    static const char call[] = "MPI_Win_set_info";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_set_info(handle, info);
    oriel_hints_t hints;
    oriel_status_t status = oriel_hints_read(info, &hints);
    if (status == ORIEL_ERR_ARG)
        return oriel_raise(call, win, MPI_ERR_INFO);
    if (status == ORIEL_OK)
        status = oriel_device.MPID_Win_set_info(win->device, hints);
    oriel_hints_free(hints);
    return oriel_finish(call, win, status);
}

/* What the host would refuse is left out, since the refusal might end the job. */
static void add_hint(void *info, const char *key, const char *value)
{
    if (*key != '\0' && strlen(key) < MPI_MAX_INFO_KEY && *value != '\0' &&
        strlen(value) < MPI_MAX_INFO_VAL)
        PMPI_Info_set(*(MPI_Info *)info, key, value);
}

ORIEL_EXPORT int oriel_MPI_Win_get_info(MPI_Win handle, MPI_Info *info)
{
    static const char call[] = "MPI_Win_get_info";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_get_info(handle, info);
    if (info == NULL)
        return oriel_raise(call, win, oriel_refuse_null("info_used"));
    int code = PMPI_Info_create(info);
    if (code != MPI_SUCCESS)
        return code;
    oriel_status_t status = oriel_device.MPID_Win_get_info(win->device, add_hint, info);
    if (status != ORIEL_OK)
        PMPI_Info_free(info);
    return oriel_finish(call, win, status);
}
