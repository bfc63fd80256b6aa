/* Messages between neighbours, through their mailboxes. All under the engine's lock. */
#ifndef ORIEL_UCX_FABRIC_NEARLINK_H
#define ORIEL_UCX_FABRIC_NEARLINK_H

#include "fabric/message.h"

/* Makes the doorbell and registers the duties of reading and of watching, once. */
oriel_status_t oriel_nearlink_start(oriel_receive_fn *receive);

void oriel_nearlink_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message);

/* Unmaps the process's memory and its mailbox. No window may be using it. */
void oriel_nearlink_disconnect(oriel_process_t *process);

#endif
