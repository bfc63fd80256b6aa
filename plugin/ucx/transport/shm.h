/* Messages between neighbours, through their mailboxes. All under the engine's lock. */
#ifndef ORIEL_UCX_TRANSPORT_SHM_H
#define ORIEL_UCX_TRANSPORT_SHM_H

#include "transport/message.h"

/* Makes the doorbell and registers the callbacks of reading and of watching, once. */
oriel_status_t oriel_shm_start(oriel_receive_fn *receive);

void oriel_shm_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message);

/* Unmaps the process's memory and its mailbox. No window may be using it. */
void oriel_shm_disconnect(oriel_process_t *process);

#endif
