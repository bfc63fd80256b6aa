/* The six operations: the mapped path, and the way to all others. */
#ifndef ORIEL_UCX_API_RMA_H
#define ORIEL_UCX_API_RMA_H

#include <oriel/device.h>

const oriel_views_t *oriel_win_views(oriel_dev_win_t *win);

oriel_status_t oriel_put(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_get(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_accumulate(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_get_accumulate(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_fetch_and_op(oriel_dev_win_t *win, oriel_access_t *access);
oriel_status_t oriel_compare_and_swap(oriel_dev_win_t *win, oriel_access_t *access);

#endif
