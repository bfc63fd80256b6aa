/* The entries of the device table that sync/ does not have. oriel/device.h gives their contracts.
 */
#ifndef ORIEL_UCX_API_API_H
#define ORIEL_UCX_API_API_H

#include "progress/wait.h"

#include <oriel/device.h>

/* create.c */
oriel_status_t oriel_win_create(oriel_win_params_t *params, oriel_dev_win_t **win);
oriel_status_t oriel_win_allocate(oriel_win_params_t *params, oriel_dev_win_t **win);
oriel_status_t oriel_win_allocate_shared(oriel_win_params_t *params, oriel_dev_win_t **win);
oriel_status_t oriel_win_create_dynamic(oriel_win_params_t *params, oriel_dev_win_t **win);
oriel_status_t oriel_win_free(oriel_dev_win_t *win);

/* info.c */
oriel_status_t oriel_win_set_info(oriel_dev_win_t *win, oriel_hints_t hints);
oriel_status_t oriel_win_get_info(oriel_dev_win_t *win, oriel_emit_fn *emit, void *context);
oriel_status_t oriel_win_get_group(oriel_dev_win_t *win, int *members);
void oriel_win_set_name(oriel_dev_win_t *win, const char *name);

/* describe.c */
void oriel_describe(oriel_emit_fn *emit, void *context);

/* stall.c: prints what a wait is for, the locks that this rank holds, and what it has pending. */
oriel_stall_fn oriel_stall_report;

/* rma.c */
const oriel_views_t *oriel_win_views(oriel_dev_win_t *win);
const oriel_view_updates_t *oriel_win_updates(oriel_dev_win_t *win);
oriel_status_t oriel_put(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_get(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_accumulate(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_get_accumulate(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_fetch_and_op(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_compare_and_swap(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_put_notify(oriel_dev_win_t *win, oriel_access_t *access, int index);
oriel_status_t oriel_get_notify(oriel_dev_win_t *win, oriel_access_t *access, int index);
oriel_status_t oriel_accumulate_notify(oriel_dev_win_t *win, oriel_access_t *access, int index);
oriel_status_t oriel_get_accumulate_notify(oriel_dev_win_t *win, oriel_access_t *access, int index);

/* flush.c */
oriel_status_t oriel_win_flush(oriel_dev_win_t *win, int rank);
oriel_status_t oriel_win_flush_all(oriel_dev_win_t *win);
oriel_status_t oriel_win_flush_local(oriel_dev_win_t *win, int rank);
oriel_status_t oriel_win_flush_local_all(oriel_dev_win_t *win);
oriel_status_t oriel_win_sync(oriel_dev_win_t *win);
bool oriel_request_hold(oriel_dev_request_t *request);
bool oriel_request_test(oriel_dev_request_t *request);
void oriel_request_wait(oriel_dev_request_t *request);
bool oriel_request_set_callback(oriel_dev_request_t *request, void (*callback)(void *),
                                void *context);

#endif
