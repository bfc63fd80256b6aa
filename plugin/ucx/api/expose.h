/* What a rank exposes: a window's own memory or its attached regions. */
#ifndef ORIEL_UCX_API_EXPOSE_H
#define ORIEL_UCX_API_EXPOSE_H

#include "win/window.h"

/* Sets the memory of a window that is not dynamic. */
oriel_status_t oriel_expose(oriel_dev_win_t *win, void *base, int64_t size);
/* Settles the memory of MPI_Win_allocate once the group is known, and returns its address. Without
 * neighbours it becomes private memory, which fork shares copy-on-write as under a stock MPI. */
void *oriel_expose_allocation(oriel_dev_win_t *win);
void oriel_expose_end(oriel_dev_win_t *win);

oriel_status_t oriel_win_attach(oriel_dev_win_t *win, void *base, int64_t size);
oriel_status_t oriel_win_attach_nested(oriel_dev_win_t *win, void *base, int64_t size);
oriel_status_t oriel_win_detach(oriel_dev_win_t *win, const void *base);

#endif
