/* Notification counters: making them, reading one's own, and learning how many a target has.
 * docs/notify.md says what the entries promise. */
#ifndef ORIEL_UCX_SYNC_NOTIFY_H
#define ORIEL_UCX_SYNC_NOTIFY_H

#include "progress/wait.h"
#include "win/target.h"

oriel_status_t oriel_win_set_num_notify(oriel_dev_win_t *win, oriel_hints_t hints, int count);
oriel_status_t oriel_win_get_num_notify(oriel_dev_win_t *win, int rank, int *count);
oriel_status_t oriel_win_get_notify_value(oriel_dev_win_t *win, int index, int64_t *value);
oriel_status_t oriel_win_swap_notify_value(oriel_dev_win_t *win, int index, int64_t value,
                                           int64_t *old);
oriel_status_t oriel_win_watch_notify(oriel_dev_win_t *win, int index, int64_t due,
                                      oriel_dev_request_t **request);

/* Fails unless the target has that counter. One that is not mapped is asked, once after each
 * MPIX_Win_set_num_notify. */
oriel_status_t oriel_notify_check(oriel_wait_t *wait, oriel_target_t *target, int index);
oriel_handler_fn oriel_notify_receive_query, oriel_notify_receive_count;

/* For a window that is being freed, and that nobody reaches any more. Outside the engine's lock. */
void oriel_notify_end(oriel_dev_win_t *win);

#endif
