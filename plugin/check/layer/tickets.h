/* Tickets tie a request that the program holds to what its completion means. See oriel_observer_t.
 */
#ifndef ORIEL_CHECK_LAYER_TICKETS_H
#define ORIEL_CHECK_LAYER_TICKETS_H

#include <internal/observer.h>

/* Leaves a ticket for this thread to take. It is an operation's, or the key of the cell of one of
 * this rank's counters. */
void oriel_ticket_offer(uint64_t ticket, bool is_finished);

uint64_t oriel_ticket_take(bool *is_finished);
void oriel_ticket_redeem(uint64_t ticket);

#endif
