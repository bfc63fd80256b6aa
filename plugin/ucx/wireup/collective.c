#include "wireup/collective.h"

#include "base/config.h"
#include "memory/handover.h"

#include <stdlib.h>
#include <string.h>

static void finish(oriel_wait_t *wait, const oriel_comm_t *comm)
{
    enum { TURNS_PER_HANDOVER = 64 };
    for (unsigned turns = 1; !comm->finished(comm->context); turns++) {
        oriel_wait_step(wait, "the other ranks to make this window too", -1);
        if (turns % TURNS_PER_HANDOVER == 0)
            oriel_handover_serve();
    }
}

void *oriel_allgather(oriel_wait_t *wait, const oriel_comm_t *comm, const void *mine, size_t bytes)
{
    void *all = oriel_must(malloc((size_t)comm->size * bytes));
    if (comm->size == 1)
        return memcpy(all, mine, bytes);
    comm->allgather(comm->context, mine, all, bytes);
    finish(wait, comm);
    return all;
}

static bool maximize(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_scope_t scope,
                     int64_t *words, size_t count)
{
    const oriel_host_t *host = oriel_config.host;
    if (host->size <= offsetof(oriel_host_t, maximize) || host->maximize == NULL ||
        !host->maximize(comm, scope, words, count))
        return false;
    finish(wait, comm);
    return true;
}

bool oriel_maximize(oriel_wait_t *wait, const oriel_comm_t *comm, void *words, size_t bytes)
{
    return maximize(wait, comm, ORIEL_SCOPE_ALL, words, bytes / sizeof(int64_t));
}

bool oriel_anyone(oriel_wait_t *wait, const oriel_comm_t *comm, bool mine)
{
    int64_t word = mine;
    oriel_maximize(wait, comm, &word, sizeof word);
    return word != 0;
}

/* With its rank above every four bytes, the highest rank in scope wins each word. */
void oriel_pass_on(oriel_wait_t *wait, const oriel_comm_t *comm, void *data, size_t bytes)
{
    uint32_t piece;
    size_t count = bytes / sizeof piece;
    int64_t *before = oriel_must(calloc(2 * count, sizeof *before)), *last = before + count;
    for (size_t i = 0; i < count; i++) {
        memcpy(&piece, (char *)data + i * sizeof piece, sizeof piece);
        before[i] = last[i] = (int64_t)comm->rank << 32 | piece;
    }
    maximize(wait, comm, ORIEL_SCOPE_BELOW, before, count);
    maximize(wait, comm, ORIEL_SCOPE_ALL, last, count);
    for (size_t i = 0; i < count; i++) {
        piece = (uint32_t)(comm->rank == 0 ? last : before)[i];
        memcpy((char *)data + i * sizeof piece, &piece, sizeof piece);
    }
    free(before);
}
