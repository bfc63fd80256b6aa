/* Ordered delivery of messages between two processes: through the receiver's inbox where that can
 * be mapped, and otherwise as UCX active messages. Everything here runs under the progress lock. */
#ifndef ORIEL_UCX_FABRIC_LINK_H
#define ORIEL_UCX_FABRIC_LINK_H

#include "fabric/message.h"

/* Makes the workers and this process's card, once. */
oriel_status_t oriel_link_start(void);

bool oriel_link_uses_inbox(oriel_process_t *process);

/* Takes the message, and never blocks: what cannot leave yet counts in `process->unsent`. */
void oriel_link_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message);

/* Each passes arrivals to oriel_serve, and returns how much it did. */
int oriel_link_poll_inbox(void);
int oriel_link_poll_worker(oriel_side_t side);

/* Moves backlogs into inboxes that have room again. */
void oriel_link_retry(void);

/* Wakes the agent of each neighbour that has our messages and is not looking. A message does not
 * wake it, because that is slow: whoever waits for an answer rings. */
void oriel_link_nudge(int64_t now);
void oriel_link_ring_bell(oriel_process_t *process);

#endif
