#include "wireup/bootstrap.h"

#include "fabric/link.h"
#include "wireup/collective.h"
#include "wireup/neighbour.h"
#include "wireup/pmix_client.h"
#include "wireup/trouble.h"

#include <stdlib.h>
#include <string.h>

typedef struct outlook {
    int64_t needs_network, trouble;
} outlook_t;

typedef struct needs {
    uint64_t job; /* 0 if this rank cannot use PMIx now */
    uint32_t pmix_rank, addresses_size;
    uint32_t status, lacks_addresses;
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

static bool learn(oriel_process_t *process, const void *addresses, size_t size)
{
    oriel_engine_lock();
    bool is_valid = addresses == NULL ? process->addresses != NULL
                                      : oriel_process_learn_addresses(process, addresses, size);
    oriel_engine_unlock();
    return is_valid;
}

static bool has_addresses(oriel_process_t *process)
{
    return learn(process, NULL, 0);
}

/* Returns whether it worked on every rank. */
static bool exchange_by_pmix(oriel_wait_t *wait, const oriel_comm_t *comm,
                             oriel_process_t **members, const needs_t *needs)
{
    uint32_t *ranks = oriel_must(calloc((size_t)comm->size, sizeof *ranks));
    for (int rank = 0; rank < comm->size; rank++)
        ranks[rank] = needs[rank].pmix_rank;
    bool works = oriel_pmix_share(wait, oriel_self.addresses, needs[comm->rank].addresses_size,
                                  ranks, comm->size);
    free(ranks);
    for (int rank = 0; works && rank < comm->size; rank++) {
        if (has_addresses(members[rank]))
            continue;
        size_t size = 0;
        void *addresses = oriel_pmix_fetch(needs[rank].pmix_rank, &size);
        works = learn(members[rank], addresses, size);
        free(addresses);
    }
    bool *verdicts = oriel_allgather(wait, comm, &works, sizeof works);
    for (int rank = 0; rank < comm->size; rank++)
        works &= verdicts[rank];
    free(verdicts);
    return works;
}

static void exchange_by_host(oriel_wait_t *wait, const oriel_comm_t *comm,
                             oriel_process_t **members, const needs_t *needs)
{
    size_t size = sizeof(oriel_addresses_t);
    for (int rank = 0; rank < comm->size; rank++)
        size = needs[rank].addresses_size > size ? needs[rank].addresses_size : size;
    char *mine = oriel_must(calloc(1, size));
    memcpy(mine, oriel_self.addresses, needs[comm->rank].addresses_size);
    char *all = oriel_allgather(wait, comm, mine, size);
    for (int rank = 0; rank < comm->size; rank++)
        if (!learn(members[rank], all + (size_t)rank * size, size))
            oriel_die("rank %d sent a malformed address; is it the same version of Oriel?", rank);
    free(all);
    free(mine);
}

static void exchange(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_process_t **members,
                     const needs_t *needs)
{
    bool is_needed = false, by_pmix = needs[0].job != 0;
    for (int rank = 0; rank < comm->size; rank++) {
        is_needed |= needs[rank].lacks_addresses != 0;
        by_pmix &= needs[rank].job == needs[0].job;
    }
    if (!is_needed)
        return;
    by_pmix = by_pmix && exchange_by_pmix(wait, comm, members, needs);
    if (!by_pmix)
        exchange_by_host(wait, comm, members, needs);
    bool is_surprise = !by_pmix && oriel_config.bootstrap == ORIEL_BOOTSTRAP_PMIX;
    oriel_log(is_surprise && comm->rank == 0 ? ORIEL_LOG_WARN : ORIEL_LOG_INFO,
              "wire-up by %s among %d ranks%s", by_pmix ? "PMIx" : "MPI", comm->size,
              is_surprise ? ", because PMIx could not serve them all" : "");
}

static oriel_status_t start_network(oriel_wait_t *wait, const oriel_comm_t *comm,
                                    oriel_process_t **members, oriel_receive_fn *receive)
{
    oriel_engine_lock();
    oriel_status_t status = oriel_farlink_start(comm->size, receive);
    oriel_engine_unlock();
    needs_t mine = {.status = status};
    if (status == ORIEL_OK)
        mine.addresses_size = (uint32_t)oriel_addresses_size(oriel_self.addresses);
    for (int rank = 0; rank < comm->size && !mine.lacks_addresses; rank++)
        mine.lacks_addresses = !has_addresses(members[rank]);
    bool has_pmix = oriel_config.bootstrap != ORIEL_BOOTSTRAP_MPI &&
                    oriel_pmix_claim(&mine.job, &mine.pmix_rank);
    needs_t *needs = oriel_allgather(wait, comm, &mine, sizeof mine);
    for (int rank = 0; rank < comm->size && status == ORIEL_OK; rank++)
        if (needs[rank].status != ORIEL_OK)
            status = oriel_fail(needs[rank].status, "rank %d could not start UCX", rank);
    if (status == ORIEL_OK)
        exchange(wait, comm, members, needs);
    if (has_pmix)
        oriel_pmix_release();
    free(needs);
    return status;
}

oriel_status_t oriel_bootstrap(oriel_wait_t *wait, const oriel_comm_t *comm,
                               oriel_receive_fn *receive)
{
    oriel_contact_t *contacts = oriel_allgather(wait, comm, &oriel_self.contact, sizeof *contacts);
    oriel_process_t **members = oriel_must(calloc((size_t)comm->size, sizeof *members));
    outlook_t mine = {.needs_network = oriel_config.bootstrap == ORIEL_BOOTSTRAP_PMIX};
    int neighbours = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        members[rank] = oriel_neighbour_meet(wait, &contacts[rank]);
        mine.needs_network |= !oriel_link_is_near(members[rank]);
        neighbours += members[rank]->is_neighbour;
    }
    free(contacts);
    mine.trouble = neighbours > 1 ? oriel_trouble_note(comm->rank) : 0;
    outlook_t *outlooks = oriel_allgather(wait, comm, &mine, sizeof mine);
    for (int rank = 0; rank < comm->size; rank++) {
        mine.needs_network |= outlooks[rank].needs_network;
        mine.trouble = oriel_max(mine.trouble, outlooks[rank].trouble);
    }
    oriel_trouble_compare(mine.trouble, comm->rank);
    free(outlooks);
    oriel_status_t status = ORIEL_OK;
    if (mine.needs_network)
        status = start_network(wait, comm, members, receive);
    else
        oriel_log(ORIEL_LOG_INFO, "wire-up by MPI among %d ranks, which need no network",
                  comm->size);
    free(members);
    return status;
}
