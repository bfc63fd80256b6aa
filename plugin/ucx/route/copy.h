/* The copy route: the kernel moves a long run to or from a neighbour's private memory. */
#ifndef ORIEL_UCX_ROUTE_COPY_H
#define ORIEL_UCX_ROUTE_COPY_H

#include "fabric/process.h"

/* Done on return. False if the kernel forbids it, and the caller should send messages instead. */
bool oriel_copy_across(oriel_process_t *process, bool is_put, void *local, int64_t remote,
                       int64_t bytes);

#endif
