/* The draft's routines for a window's notification counters. */
#include "forward.h"
#include "host/codes.h"
#include "host/hints.h"
#include "notify.h"
#include "object/epoch.h"
#include "polling.h"

int oriel_MPIX_Notify_error_class(void)
{
    return oriel_notification_class();
}

/* A rank whose arguments are bad still takes part, so that the others are not left waiting. */
int oriel_notify_set_count(const char *call, oriel_win_t *win, MPI_Info info, int count,
                           bool is_intels)
{
    if (win->is_exposed || !oriel_epoch_allows_start(win))
        return oriel_raise(call, win, oriel_epoch_error(win, "every epoch must be closed first"));
    oriel_progress_prepare(win->members);
    oriel_hints_t hints;
    oriel_status_t reading = oriel_hints_read(info, &hints);
    bool is_valid = reading == ORIEL_OK && count >= 0 && count <= ORIEL_NOTIFY_MAX;
    oriel_status_t status =
        oriel_device.MPID_Win_set_num_notify(win->device, hints, is_valid ? count : -1);
    oriel_hints_free(hints);
    if (status != ORIEL_OK)
        return oriel_raise_status(call, win, status);
    if (reading != ORIEL_OK)
        return oriel_raise(call, win,
                           reading == ORIEL_ERR_ARG ? MPI_ERR_INFO : oriel_status_class(reading));
    if (!is_valid)
        return oriel_raise(call, win,
                           oriel_refuse(MPI_ERR_ARG,
                                        "a rank may have 0 to %d notification counters, not %d",
                                        ORIEL_NOTIFY_MAX, count));
    win->has_intel_counters = is_intels;
    return MPI_SUCCESS;
}

int oriel_MPIX_Win_set_num_notify(MPI_Win handle, MPI_Info info, int count)
{
    static const char call[] = "MPIX_Win_set_num_notify";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_refuse(call, handle);
    return oriel_notify_set_count(call, win, info, count, false);
}

int oriel_MPIX_Win_get_num_notify(MPI_Win handle, int rank, int *count)
{
    static const char call[] = "MPIX_Win_get_num_notify";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_refuse(call, handle);
    if (count == NULL)
        return oriel_raise(call, win, oriel_refuse_null("num_notifications"));
    if (rank == MPI_PROC_NULL) {
        *count = 0;
        return MPI_SUCCESS;
    }
    if (!oriel_win_has_rank(win, rank))
        return oriel_raise(call, win, oriel_refuse_rank(win, rank));
    oriel_progress_prepare(win->members);
    return oriel_finish(call, win, oriel_device.MPID_Win_get_num_notify(win->device, rank, count));
}

ORIEL_INLINE int read_counter(const char *call, MPI_Win handle, int index, bool resets,
                              MPI_Count *value)
{
    oriel_win_t *win = oriel_win_lookup(handle);
    if (ORIEL_UNLIKELY(win == NULL))
        return oriel_forward_refuse(call, handle);
    if (ORIEL_UNLIKELY(value == NULL))
        return oriel_raise(call, win, oriel_refuse_null("value"));
    /* Before the read, so that a value that ends the caller's wait is not held up by a yield. */
    oriel_finish_polling(call, win, ORIEL_OK, ORIEL_PATIENCE_WAITING);
    int64_t found;
    oriel_status_t status =
        resets ? oriel_device.MPID_Win_swap_notify_value(win->device, index, 0, &found)
               : oriel_device.MPID_Win_get_notify_value(win->device, index, &found);
    if (ORIEL_LIKELY(status == ORIEL_OK))
        *value = found;
    return oriel_finish(call, win, status);
}

int oriel_MPIX_Win_get_notify_value(MPI_Win handle, int index, MPI_Count *value)
{
    return read_counter("MPIX_Win_get_notify_value", handle, index, false, value);
}

int oriel_MPIX_Win_reset_notify_value(MPI_Win handle, int index, MPI_Count *value)
{
    return read_counter("MPIX_Win_reset_notify_value", handle, index, true, value);
}
