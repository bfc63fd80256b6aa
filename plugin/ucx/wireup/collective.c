#include "wireup/collective.h"

#include "base/config.h"
#include "memory/handover.h"

#include <stdlib.h>
#include <string.h>

void *oriel_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine, size_t bytes)
{
    enum { TURNS_PER_HANDOVER = 64 };
    void *all = oriel_must(malloc((size_t)comm->size * bytes));
    if (comm->size == 1)
        return memcpy(all, mine, bytes);
    comm->allgather(comm->context, mine, all, bytes);
    for (unsigned turns = 1; !comm->finished(comm->context); turns++) {
        oriel_wait_step(wait, "the other ranks to make this window too", -1);
        if (turns % TURNS_PER_HANDOVER == 0)
            oriel_handover_serve();
    }
    return all;
}
