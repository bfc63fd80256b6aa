/* Active-target epochs: fence, and post, start, complete and wait. */
#ifndef ORIEL_UCX_API_ACTIVE_H
#define ORIEL_UCX_API_ACTIVE_H

#include <oriel/device.h>

oriel_status_t oriel_win_fence(oriel_dev_win_t *win, int mode);
oriel_status_t oriel_win_post(oriel_dev_win_t *win, const int *ranks, int count, int mode);
oriel_status_t oriel_win_start(oriel_dev_win_t *win, const int *ranks, int count, int mode);
oriel_status_t oriel_win_complete(oriel_dev_win_t *win);
oriel_status_t oriel_win_wait(oriel_dev_win_t *win);
oriel_status_t oriel_win_test(oriel_dev_win_t *win, bool *finished);

#endif
