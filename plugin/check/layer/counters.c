/* Notification counters. Reading one comes after the operations that have raised it. */
#include "job/shadow.h"
#include "layer/call.h"
#include "layer/entries.h"
#include "layer/sync.h"
#include "layer/tickets.h"

static oriel_cell_t cell_of(const oriel_window_t *window, int index)
{
    return oriel_window_cell(window, window->rank, ORIEL_FOR_COUNTER, (uint64_t)index);
}

oriel_status_t oriel_check_Win_set_num_notify(oriel_dev_win_t *win, oriel_hints_t hints, int count)
{
    ORIEL_ENTER("MPIX_Win_set_num_notify");
    oriel_window_t *window = oriel_window_find(win);
    if (window == NULL)
        return oriel_inner.MPID_Win_set_num_notify(win, hints, count);
    oriel_cell_t cell = oriel_meeting_begin(window);
    oriel_status_t status = oriel_inner.MPID_Win_set_num_notify(win, hints, count);
    oriel_meeting_end(window, cell);
    return status;
}

static oriel_status_t has_read(oriel_status_t status, const oriel_dev_win_t *win, int index)
{
    oriel_window_t *window = oriel_window_find(win);
    if (window != NULL && status == ORIEL_OK)
        oriel_cells_acquire((oriel_cell_t[]){cell_of(window, index)}, 1);
    return status;
}

oriel_status_t oriel_check_Win_get_notify_value(oriel_dev_win_t *win, int index, int64_t *value)
{
    ORIEL_ENTER("MPIX_Win_get_notify_value");
    return has_read(oriel_inner.MPID_Win_get_notify_value(win, index, value), win, index);
}

oriel_status_t oriel_check_Win_swap_notify_value(oriel_dev_win_t *win, int index, int64_t value,
                                                 int64_t *old)
{
    ORIEL_ENTER("MPIX_Win_reset_notify_value");
    return has_read(oriel_inner.MPID_Win_swap_notify_value(win, index, value, old), win, index);
}

oriel_status_t oriel_check_Win_watch_notify(oriel_dev_win_t *win, int index, int64_t due,
                                            oriel_dev_request_t **request)
{
    ORIEL_ENTER("MPIX_Win_get_notify_request");
    oriel_window_t *window = oriel_window_find(win);
    oriel_status_t status = oriel_inner.MPID_Win_watch_notify(win, index, due, request);
    if (window != NULL && status == ORIEL_OK)
        oriel_ticket_offer(cell_of(window, index).key, *request == NULL);
    return status;
}
