/* Intel MPI's routines for notification counters, with the error classes that it gives. */
#include "forward.h"
#include "notify.h"
#include "object/request.h"
#include "polling.h"

static int finish(const char *call, oriel_win_t *win, oriel_status_t status)
{
    return oriel_finish(call, win, status == ORIEL_ERR_RMA_NOTIFICATION ? ORIEL_ERR_ARG : status);
}

int oriel_MPIX_Win_create_notify(MPI_Win handle, int count)
{
    static const char call[] = "MPIX_Win_create_notify";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPIX_Win_create_notify(handle, count);
    if (win->has_intel_counters)
        return oriel_raise(call, win,
                           oriel_refuse(MPI_ERR_WIN, "the window has its counters already"));
    return oriel_notify_set_count(call, win, MPI_INFO_NULL, count, true);
}

int oriel_MPIX_Win_free_notify(MPI_Win handle)
{
    static const char call[] = "MPIX_Win_free_notify";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPIX_Win_free_notify(handle);
    if (!win->has_intel_counters)
        return oriel_raise(
            call, win,
            oriel_refuse(MPI_ERR_WIN, "the window has no counters from MPIX_Win_create_notify"));
    return oriel_notify_set_count(call, win, MPI_INFO_NULL, 0, false);
}

int oriel_MPIX_Win_get_notify(MPI_Win handle, int index, MPI_Count *value)
{
    static const char call[] = "MPIX_Win_get_notify";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPIX_Win_get_notify(handle, index, value);
    if (value == NULL)
        return oriel_raise(call, win, oriel_refuse_null("notification"));
    oriel_finish_polling(call, win, ORIEL_OK, ORIEL_PATIENCE_WAITING);
    int64_t found;
    oriel_status_t status = oriel_device.MPID_Win_get_notify_value(win->device, index, &found);
    if (status == ORIEL_OK)
        *value = found;
    return finish(call, win, status);
}

int oriel_MPIX_Win_set_notify(MPI_Win handle, int index, MPI_Count value)
{
    static const char call[] = "MPIX_Win_set_notify";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPIX_Win_set_notify(handle, index, value);
    int64_t old;
    return finish(call, win,
                  oriel_device.MPID_Win_swap_notify_value(win->device, index, value, &old));
}

int oriel_MPIX_Win_get_notify_request(MPI_Win handle, int index, MPI_Count due,
                                      MPI_Request *request)
{
    static const char call[] = "MPIX_Win_get_notify_request";
    oriel_win_t *win = oriel_win_lookup(handle);
    if (win == NULL)
        return oriel_forward_MPIX_Win_get_notify_request(handle, index, due, request);
    if (request == NULL)
        return oriel_raise(call, win, oriel_refuse_null("request"));
    *request = MPI_REQUEST_NULL;
    oriel_progress_prepare(win->members);
    if (!oriel_requests_can_pend())
        return oriel_raise(call, win,
                           oriel_refuse(MPI_ERR_UNSUPPORTED_OPERATION,
                                        "this MPI has no request that Oriel could complete later; "
                                        "poll with MPIX_Win_get_notify instead"));
    oriel_dev_request_t *pending = NULL;
    oriel_status_t status = oriel_device.MPID_Win_watch_notify(win->device, index, due, &pending);
    if (status != ORIEL_OK)
        return finish(call, win, status);
    if (pending == NULL)
        return oriel_request_issue(win, NULL, request);
    return oriel_request_start(win, pending, request)
               ? MPI_SUCCESS
               : oriel_raise(call, win, oriel_refuse_memory());
}
