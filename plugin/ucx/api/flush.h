/* The flushes, MPI_Win_sync and requests. */
#ifndef ORIEL_UCX_API_FLUSH_H
#define ORIEL_UCX_API_FLUSH_H

#include <oriel/device.h>

oriel_status_t oriel_win_flush(oriel_dev_win_t *win, int rank);
oriel_status_t oriel_win_flush_all(oriel_dev_win_t *win);
oriel_status_t oriel_win_flush_local(oriel_dev_win_t *win, int rank);
oriel_status_t oriel_win_flush_local_all(oriel_dev_win_t *win);
oriel_status_t oriel_win_sync(oriel_dev_win_t *win);
bool oriel_request_test(oriel_dev_request_t *request);
void oriel_request_wait(oriel_dev_request_t *request);
bool oriel_request_set_callback(oriel_dev_request_t *request, void (*callback)(void *),
                                void *context);

#endif
