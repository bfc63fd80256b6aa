/* The entries for notified access. docs/notify.md says what they promise. */
#ifndef ORIEL_UCX_API_NOTIFY_H
#define ORIEL_UCX_API_NOTIFY_H

#include <oriel/device.h>

oriel_status_t oriel_win_set_num_notify(oriel_dev_win_t *win, oriel_hints_t hints, int count);
oriel_status_t oriel_win_get_num_notify(oriel_dev_win_t *win, int rank, int *count);
oriel_status_t oriel_win_get_notify_value(oriel_dev_win_t *win, int index, int64_t *value);
oriel_status_t oriel_win_swap_notify_value(oriel_dev_win_t *win, int index, int64_t value,
                                           int64_t *old);
oriel_status_t oriel_win_watch_notify(oriel_dev_win_t *win, int index, int64_t due,
                                      oriel_dev_request_t **request);

oriel_status_t oriel_put_notify(oriel_dev_win_t *win, oriel_access_t *access, int index);
oriel_status_t oriel_get_notify(oriel_dev_win_t *win, oriel_access_t *access, int index);
oriel_status_t oriel_accumulate_notify(oriel_dev_win_t *win, oriel_access_t *access, int index);
oriel_status_t oriel_get_accumulate_notify(oriel_dev_win_t *win, oriel_access_t *access, int index);

/* For a window that is being freed, and that nobody reaches any more. Not under the engine's lock.
 */
void oriel_notify_end(oriel_dev_win_t *win);

#endif
