/* Passive-target epochs. */
#ifndef ORIEL_UCX_API_PASSIVE_H
#define ORIEL_UCX_API_PASSIVE_H

#include <oriel/device.h>

oriel_status_t oriel_win_lock(oriel_dev_win_t *win, oriel_lock_kind_t kind, int rank, int mode);
oriel_status_t oriel_win_unlock(oriel_dev_win_t *win, int rank);
oriel_status_t oriel_win_lock_all(oriel_dev_win_t *win, int mode);
oriel_status_t oriel_win_unlock_all(oriel_dev_win_t *win);

#endif
