#include "layer/tickets.h"

#include "layer/pending.h"

static ORIEL_PER_THREAD struct {
    uint64_t ticket;
    bool is_finished;
} offer;

void oriel_ticket_offer(uint64_t ticket, bool is_finished)
{
    offer.ticket = ticket;
    offer.is_finished = is_finished;
}

uint64_t oriel_ticket_take(bool *is_finished)
{
    uint64_t ticket = offer.ticket;
    *is_finished = offer.is_finished;
    offer.ticket = 0;
    return ticket;
}

void oriel_ticket_redeem(uint64_t ticket)
{
    if ((int64_t)ticket < 0)
        oriel_cells_acquire(&(oriel_cell_t){oriel_clocks.rank, ORIEL_CELLS_FLAGS, ticket}, 1);
    else
        oriel_pending_redeem(ticket);
}
