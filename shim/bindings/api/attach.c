/* The regions of a dynamic window. */
#include "forward.h"
#include "host/runtime.h"
#include "object/misuse.h"
#include "object/raise.h"

static ORIEL_COLD int check_region(const char *call, oriel_win_t *win, const void *base,
                                   MPI_Aint size)
{
    if (win->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return oriel_raise(call, win,
                           oriel_refuse(MPI_ERR_RMA_FLAVOR, "the window is not dynamic"));
    if (size < 0)
        return oriel_raise(call, win,
                           oriel_refuse(MPI_ERR_SIZE, "size %jd is negative", (intmax_t)size));
    if (base == NULL && size > 0)
        return oriel_raise(
            call, win, oriel_refuse(MPI_ERR_ARG, "base is NULL, but size is %jd", (intmax_t)size));
    return MPI_SUCCESS; /* no bytes at NULL, which the device never hears of */
}

/* For an attach that the device has failed with `status`. */
static ORIEL_COLD int attach_nested(const char *call, oriel_win_t *win, void *base, MPI_Aint size,
                                    oriel_status_t status)
{
    if (status == ORIEL_ERR_RMA_ATTACH &&
        oriel_misuse_is_tolerated(win, ORIEL_MISUSE_NESTED_ATTACH)) {
        oriel_status_t nested = oriel_device.MPID_Win_attach_nested(win->device, base, size);
        if (nested == ORIEL_OK)
            oriel_misuse_warn(call, ORIEL_MISUSE_NESTED_ATTACH);
        if (nested != ORIEL_DECLINED)
            status = nested;
    }
    return oriel_finish(call, win, status);
}

ORIEL_EXPORT int oriel_MPI_Win_attach(MPI_Win handle, void *base, MPI_Aint size)
{
    static const char call[] = "MPI_Win_attach";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_attach(handle, base, size);
    if (win->flavor != MPI_WIN_FLAVOR_DYNAMIC || size < 0 || base == NULL)
        return check_region(call, win, base, size);
    oriel_status_t status = oriel_device.MPID_Win_attach(win->device, base, size);
    return ORIEL_LIKELY(status == ORIEL_OK) ? MPI_SUCCESS
                                            : attach_nested(call, win, base, size, status);
}

ORIEL_EXPORT int oriel_MPI_Win_detach(MPI_Win handle, const void *base)
{
    static const char call[] = "MPI_Win_detach";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPI_Win_detach(handle, base);
    if (win->flavor != MPI_WIN_FLAVOR_DYNAMIC || base == NULL)
        return check_region(call, win, base, 0);
    oriel_status_t status = oriel_device.MPID_Win_detach(win->device, base);
    if (ORIEL_UNLIKELY(status == ORIEL_ERR_ARG) &&
        oriel_misuse_tolerate(call, win, ORIEL_MISUSE_DETACH_OF_NOTHING))
        return MPI_SUCCESS;
    return oriel_finish(call, win, status);
}
