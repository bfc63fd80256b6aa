/* Synchronization: the entries that open and close epochs, and the messages behind them. */
#ifndef ORIEL_UCX_SYNC_SYNC_H
#define ORIEL_UCX_SYNC_SYNC_H

#include "progress/wait.h"
#include "win/window.h"

/* Under the engine's lock: once a window has its group, and when it is freed. */
void oriel_sync_open(oriel_dev_win_t *win);
void oriel_sync_close(oriel_dev_win_t *win);

/* fence.c. The barrier takes log p steps, and returns once its own messages have left. */
oriel_status_t oriel_win_fence(oriel_dev_win_t *win, int mode);
void oriel_barrier(oriel_wait_t *wait, oriel_dev_win_t *win);
oriel_handler_fn oriel_barrier_receive;

/* pscw.c */
oriel_status_t oriel_win_post(oriel_dev_win_t *win, const int *ranks, int count, int mode);
oriel_status_t oriel_win_start(oriel_dev_win_t *win, const int *ranks, int count, int mode);
oriel_status_t oriel_win_complete(oriel_dev_win_t *win);
oriel_status_t oriel_win_wait(oriel_dev_win_t *win);
oriel_status_t oriel_win_test(oriel_dev_win_t *win, bool *finished);
oriel_handler_fn oriel_pscw_receive_post;

/* lock.c */
oriel_status_t oriel_win_lock(oriel_dev_win_t *win, oriel_lock_kind_t kind, int rank, int mode);
oriel_status_t oriel_win_unlock(oriel_dev_win_t *win, int rank);
oriel_status_t oriel_win_lock_all(oriel_dev_win_t *win, int mode);
oriel_status_t oriel_win_unlock_all(oriel_dev_win_t *win);
oriel_handler_fn oriel_lock_receive_grant;

/* Acts on the unlock or complete that a batch carries, once the batch has been applied. */
oriel_handler_fn oriel_sync_receive_notice;

#endif
