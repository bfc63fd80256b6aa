#include "wireup/bootstrap.h"

#include "fabric/process.h"
#include "wireup/pmix_client.h"

#include <stdlib.h>

typedef struct needs {
    uint64_t job; /* 0 if this rank cannot use PMIx now */
    uint32_t pmix_rank, card_size;
    uint64_t lacks_cards;
} needs_t;

oriel_status_t oriel_bootstrap_check(void)
{
    const char *cause = oriel_config.bootstrap == ORIEL_BOOTSTRAP_PMIX ? oriel_pmix_open() : NULL;
    if (cause == NULL)
        return ORIEL_OK;
    return oriel_fail(
        ORIEL_ERR_OTHER,
        "ORIEL_BOOTSTRAP=pmix, but no PMIx server runs this job (%s); use auto or mpi", cause);
}

static bool is_known(uint64_t uid)
{
    oriel_progress_lock();
    const oriel_process_t *process = oriel_process_find(uid);
    bool has_card = process != NULL && process->card != NULL;
    oriel_progress_unlock();
    return has_card;
}

static bool learn(uint64_t uid, const void *card, size_t size)
{
    oriel_progress_lock();
    bool is_valid = oriel_process_learn(uid, card, size);
    oriel_progress_unlock();
    return is_valid;
}

/* Returns whether it worked on every rank. */
static bool exchange_by_pmix(oriel_wait_t *wait, const oriel_comm_t *comm, const uint64_t *uids,
                             const needs_t *needs)
{
    uint32_t *ranks = oriel_must(calloc((size_t)comm->size, sizeof *ranks));
    for (int rank = 0; rank < comm->size; rank++)
        ranks[rank] = needs[rank].pmix_rank;
    bool works = oriel_pmix_share(wait, oriel_self.card, oriel_card_size(oriel_self.card), ranks,
                                  comm->size);
    free(ranks);
    for (int rank = 0; works && rank < comm->size; rank++) {
        if (is_known(uids[rank]))
            continue;
        size_t size = 0;
        void *card = oriel_pmix_fetch(needs[rank].pmix_rank, &size);
        works = card != NULL && learn(uids[rank], card, size);
        free(card);
    }
    bool *verdicts = oriel_must(calloc((size_t)comm->size, sizeof *verdicts));
    oriel_wait_allgather(wait, comm, &works, verdicts, sizeof works);
    for (int rank = 0; rank < comm->size; rank++)
        works &= verdicts[rank];
    free(verdicts);
    return works;
}

static void exchange_by_host(oriel_wait_t *wait, const oriel_comm_t *comm, const uint64_t *uids,
                             const needs_t *needs)
{
    size_t size = sizeof(oriel_card_t);
    for (int rank = 0; rank < comm->size; rank++)
        size = needs[rank].card_size > size ? needs[rank].card_size : size;
    char *cards = oriel_must(calloc((size_t)comm->size + 1, size));
    char *mine = cards + (size_t)comm->size * size;
    memcpy(mine, oriel_self.card, oriel_card_size(oriel_self.card));
    oriel_wait_allgather(wait, comm, mine, cards, size);
    for (int rank = 0; rank < comm->size; rank++)
        if (!learn(uids[rank], cards + (size_t)rank * size, size))
            oriel_die("rank %d sent a malformed address; is it the same version of Oriel?", rank);
    free(cards);
}

void oriel_bootstrap(oriel_wait_t *wait, const oriel_comm_t *comm, const uint64_t *uids)
{
    needs_t mine = {.card_size = (uint32_t)oriel_card_size(oriel_self.card)};
    for (int rank = 0; rank < comm->size && !mine.lacks_cards; rank++)
        mine.lacks_cards = !is_known(uids[rank]);
    bool has_pmix = oriel_config.bootstrap != ORIEL_BOOTSTRAP_MPI &&
                    oriel_pmix_claim(&mine.job, &mine.pmix_rank);
    needs_t *needs = oriel_must(calloc((size_t)comm->size, sizeof *needs));
    oriel_wait_allgather(wait, comm, &mine, needs, sizeof mine);

    bool is_needed = false, by_pmix = has_pmix;
    for (int rank = 0; rank < comm->size; rank++) {
        is_needed |= needs[rank].lacks_cards != 0;
        by_pmix &= needs[rank].job == mine.job;
    }
    by_pmix = is_needed && by_pmix && exchange_by_pmix(wait, comm, uids, needs);
    if (has_pmix)
        oriel_pmix_release();
    if (is_needed && !by_pmix)
        exchange_by_host(wait, comm, uids, needs);
    if (is_needed) {
        bool is_surprise = !by_pmix && oriel_config.bootstrap == ORIEL_BOOTSTRAP_PMIX;
        oriel_log(is_surprise && comm->rank == 0 ? ORIEL_LOG_WARN : ORIEL_LOG_INFO,
                  "wire-up by %s among %d ranks%s", by_pmix ? "PMIx" : "MPI", comm->size,
                  is_surprise ? ", because PMIx could not serve them all" : "");
    }
    free(needs);
}
