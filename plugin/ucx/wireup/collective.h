/* The host's collectives, during which this thread goes on serving. */
#ifndef ORIEL_UCX_WIREUP_COLLECTIVE_H
#define ORIEL_UCX_WIREUP_COLLECTIVE_H

#include "base/poller.h"

#include <oriel/device.h>

/* Gives the `bytes` of every rank, in rank order, for the caller to free. */
void *oriel_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine, size_t bytes);

#endif
