#include "wireup/collective.h"

#include "base/config.h"
#include "shmem/fd_passing.h"

#include <stdlib.h>
#include <string.h>

/* A neighbour that has not got here yet may be waiting for this process's descriptors. */
static void finish(oriel_wait_t *wait, const oriel_comm_t *comm)
{
    enum { TURNS_PER_HANDOVER = 64 };
    for (unsigned turns = 1; !comm->finished(comm->context); turns++) {
        oriel_wait_step(wait, "the other ranks to make this window too", -1);
        if (turns % TURNS_PER_HANDOVER == 0)
            oriel_fd_passing_serve();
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

static void reduce(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_scope_t scope,
                   int64_t *words, size_t bytes)
{
    size_t count = bytes / sizeof *words;
    if (comm->size == 1)
        return;
    if (oriel_config.host->maximize(comm, scope, words, count)) {
        finish(wait, comm);
        return;
    }
    /* A layer has passed a communicator of its own, which has only an allgather. */
    int64_t *all = oriel_allgather(wait, comm, words, bytes);
    size_t ranks = (size_t)(scope == ORIEL_SCOPE_ALL ? comm->size : comm->rank);
    for (size_t i = 0; i < ranks * count; i++)
        words[i % count] = i < count ? all[i] : oriel_max(words[i % count], all[i]);
    free(all);
}

void oriel_allreduce_max(oriel_wait_t *wait, const oriel_comm_t *comm, void *words, size_t bytes)
{
    reduce(wait, comm, ORIEL_SCOPE_ALL, words, bytes);
}

void oriel_exscan_max(oriel_wait_t *wait, const oriel_comm_t *comm, void *words, size_t bytes)
{
    reduce(wait, comm, ORIEL_SCOPE_BELOW, words, bytes);
}

bool oriel_allreduce_or(oriel_wait_t *wait, const oriel_comm_t *comm, bool mine)
{
    int64_t word = mine;
    oriel_allreduce_max(wait, comm, &word, sizeof word);
    return word != 0;
}

oriel_status_t oriel_agree_on_reason(oriel_wait_t *wait, const oriel_comm_t *comm,
                                     const oriel_reason_t *mine)
{
    int64_t first = oriel_minloc_of(mine->text[0] != '\0', comm->rank,
                                    mine->lacks_memory ? ORIEL_ERR_NO_MEM : ORIEL_DECLINED);
    oriel_allreduce_max(wait, comm, &first, sizeof first);
    if (first == 0)
        return ORIEL_OK;
    int rank = oriel_minloc_rank(first);
    int64_t words[sizeof mine->text / sizeof(int64_t)];
    memcpy(words, mine->text, sizeof words);
    for (size_t i = 0; rank != comm->rank && i < sizeof words / sizeof *words; i++)
        words[i] = INT64_MIN;
    oriel_allreduce_max(wait, comm, words, sizeof words);
    return oriel_fail((uint8_t)first, "on rank %d, %s", rank, (const char *)words);
}
