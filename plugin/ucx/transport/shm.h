/* Messages between neighbours, through their mailboxes. A doorbell wakes a neighbour's progress
 * thread: it is a datagram to an abstract Unix socket. All but that is under the engine's lock. */
#ifndef ORIEL_UCX_TRANSPORT_SHM_H
#define ORIEL_UCX_TRANSPORT_SHM_H

#include "transport/message.h"

/* Makes the doorbell and registers the callbacks of reading and of watching, once. */
oriel_status_t oriel_shm_start(void);

/* Whether that process's doorbell exists here. In another network namespace it does not. */
bool oriel_shm_can_wake(uint64_t uid);
/* Does nothing unless the process has a mailbox here and its progress thread sleeps. */
void oriel_transport_wake(const oriel_process_t *process);

void oriel_shm_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message);

/* Unmaps the process's memory and its mailbox. No window may be using it. */
void oriel_shm_disconnect(oriel_process_t *process);

#endif
