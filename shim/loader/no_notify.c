/* Stands in for the entries of notified access that a device or layer lacks. */
#include "loader.h"

static oriel_status_t refuse(void)
{
    return oriel_fail(ORIEL_ERR_UNSUPPORTED_OPERATION,
                      "a device or layer in ORIEL_DEVICE has no notified access");
}

static oriel_status_t set_count(oriel_dev_win_t *win, oriel_hints_t hints, int count)
{
    (void)win, (void)hints, (void)count;
    return refuse();
}

static oriel_status_t get_count(oriel_dev_win_t *win, int rank, int *count)
{
    (void)win, (void)rank;
    *count = 0;
    return refuse();
}

static oriel_status_t get_value(oriel_dev_win_t *win, int index, int64_t *value)
{
    (void)win, (void)index;
    *value = 0;
    return refuse();
}

static oriel_status_t swap_value(oriel_dev_win_t *win, int index, int64_t value, int64_t *old)
{
    (void)value;
    return get_value(win, index, old);
}

static oriel_status_t watch(oriel_dev_win_t *win, int index, int64_t due,
                            oriel_dev_request_t **request)
{
    (void)win, (void)index, (void)due, (void)request;
    return refuse();
}

static oriel_status_t operate(oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    (void)win, (void)access, (void)index;
    return refuse();
}

#define PAD(entry, stand_in) (table->entry = table->entry != NULL ? table->entry : (stand_in))

void oriel_device_pad_notify(oriel_device_v1_t *table)
{
    PAD(MPID_Win_set_num_notify, set_count);
    PAD(MPID_Win_get_num_notify, get_count);
    PAD(MPID_Win_get_notify_value, get_value);
    PAD(MPID_Win_swap_notify_value, swap_value);
    PAD(MPID_Win_watch_notify, watch);
    PAD(MPID_Put_notify, operate);
    PAD(MPID_Get_notify, operate);
    PAD(MPID_Accumulate_notify, operate);
    PAD(MPID_Get_accumulate_notify, operate);
}
