/* Wakes a neighbour's progress thread: a datagram to an abstract Unix socket that is named after
 * it. */
#ifndef ORIEL_UCX_TRANSPORT_DOORBELL_H
#define ORIEL_UCX_TRANSPORT_DOORBELL_H

#include "transport/process.h"

/* Makes this process's doorbell, and gives its descriptor, or -1 and errno. */
int oriel_doorbell_open(void);
void oriel_doorbell_silence(void);

/* Whether that process's doorbell exists here. In another network namespace it does not. */
bool oriel_doorbell_is_in_reach(uint64_t uid);
/* Does nothing unless the process has a mailbox here and its progress thread sleeps. Needs no lock.
 */
void oriel_doorbell_ring(const oriel_process_t *process);

#endif
