/* The memory of a shared window: one vector, which rank 0 allocates and all map. */
#ifndef ORIEL_UCX_API_SHARED_H
#define ORIEL_UCX_API_SHARED_H

#include "progress/wait.h"
#include "win/window.h"

/* Collective; succeeds or fails on all ranks. Gives this rank's part. */
oriel_status_t oriel_shared_create(oriel_wait_t *wait, const oriel_comm_t *comm,
                                   oriel_dev_win_t *win, void **base);
void oriel_shared_destroy(oriel_dev_win_t *win);

oriel_status_t oriel_win_shared_query(oriel_dev_win_t *win, int rank, int64_t *size,
                                      int64_t *disp_unit, void **base);

#endif
