#include "wireup/wireup.h"

#include "transport/ucp.h"
#include "wireup/exchange.h"
#include "wireup/local.h"
#include "wireup/pmix_client.h"

#include <stdlib.h>
#include <string.h>

oriel_status_t oriel_wireup_check(void)
{
    const char *cause = oriel_config.bootstrap == ORIEL_BOOTSTRAP_PMIX ? oriel_pmix_open() : NULL;
    if (cause == NULL)
        return ORIEL_OK;
    return oriel_fail(
        ORIEL_ERR_OTHER,
        "ORIEL_BOOTSTRAP=pmix, but no PMIx server runs this job (%s); use auto or mpi", cause);
}

/* PMIx gives each rank a table of its own, so `auto` leaves it out of an ordinary large job. */
static bool prefers_pmix(int ranks)
{
    return oriel_config.bootstrap == ORIEL_BOOTSTRAP_PMIX ||
           (oriel_config.bootstrap == ORIEL_BOOTSTRAP_AUTO &&
            (ranks == 2 || !oriel_config.has_progress_thread || !oriel_config.ring));
}

/* This rank's entry, padded to the table's stride, for the caller to free. */
static oriel_address_entry_t *own_entry(const oriel_group_t *group)
{
    oriel_address_entry_t *entry = oriel_must(calloc(1, group->addresses.stride));
    *entry = (oriel_address_entry_t){oriel_self.info, group->job};
    if (group->has_network)
        memcpy(entry + 1, oriel_self.addresses, oriel_addresses_size(oriel_self.addresses));
    return entry;
}

/* Fills this rank's entry in its node's table. Gives its position there, or on all ranks -1. */
static int share_table(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_group_t *group,
                       const oriel_address_entry_t *mine)
{
    int position = oriel_address_table_open(&group->addresses, group->id, group->rank, mine);
    bool has_failed = oriel_allreduce_or(wait, comm, position < 0);
    oriel_address_table_unlink(group->id);
    return has_failed ? -1 : position;
}

/* With a full table: each node's leader connects to its parent, or on one node rank 1 to rank 0. */
static oriel_status_t try_connections(oriel_wait_t *wait, const oriel_comm_t *comm,
                                      oriel_group_t *group)
{
    oriel_node_tree_t nodes = oriel_node_tree_of(&group->addresses, group->rank);
    int peer = nodes.count == 1 && group->rank == 1 ? 0
               : group->rank == nodes.leader        ? nodes.parent
                                                    : -1;
    oriel_reason_t reason = {0};
    oriel_engine_lock();
    if (peer >= 0)
        oriel_ucp_try_connect(
            wait, oriel_group_process(group, oriel_address_table_at(&group->addresses, peer)),
            &reason);
    oriel_engine_unlock();
    return oriel_agree_on_reason(wait, comm, &reason);
}

/* The sources, in the order in which they are tried: PMIx, a table that each node shares, and an
 * allgather that gives every rank its own. */
static oriel_status_t fill_table(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_group_t *group,
                                 int64_t addresses_size, bool tries_pmix)
{
    oriel_address_table_t *table = &group->addresses;
    oriel_address_table_close(table);
    table->stride = sizeof(oriel_address_entry_t) + (size_t)oriel_round_up(addresses_size, 8);
    oriel_address_entry_t *mine = own_entry(group);
    if (tries_pmix)
        table->entries = oriel_pmix_allgather(wait, comm, mine, table->stride);
    bool by_pmix = table->entries != NULL;
    int position = by_pmix ? -1 : share_table(wait, comm, group, mine);
    bool exchanges = position >= 0 && group->spans_nodes;
    if (!by_pmix && !exchanges &&
        (position < 0 || oriel_address_table_sharers(table) < group->size)) {
        oriel_log(ORIEL_LOG_INFO, "the ranks of some node cannot share a table in /dev/shm, so "
                                  "each rank keeps every address");
        oriel_address_table_close(table);
        table->entries = oriel_allgather(wait, comm, mine, table->stride);
    }
    free(mine);
    if (!group->has_network)
        return ORIEL_OK;
    bool is_surprise = !by_pmix && oriel_config.bootstrap == ORIEL_BOOTSTRAP_PMIX;
    oriel_log(is_surprise && comm->rank == 0 ? ORIEL_LOG_WARN : ORIEL_LOG_INFO,
              "wire-up by %s among %d ranks%s", by_pmix ? "PMIx" : "MPI", comm->size,
              is_surprise ? ", because PMIx could not serve them all" : "");
    return exchanges ? oriel_exchange_addresses(wait, comm, group, position == 0)
                     : try_connections(wait, comm, group);
}

/* The ranks agree on a network before any of them opens a port. */
static oriel_status_t start_ucx(oriel_wait_t *wait, const oriel_win_params_t *params,
                                bool spans_nodes)
{
    const oriel_comm_t *comm = &params->comm;
    oriel_reason_t reason = {0};
    struct {
        int64_t has_failed;
        oriel_network_plan_t plan;
    } all = {.plan = {.must_serve = !params->may_decline, .job_size = params->job_size}};
    oriel_engine_lock();
    all.has_failed = !oriel_ucp_plan(comm->rank, &all.plan, &reason);
    oriel_engine_unlock();
    oriel_allreduce_max(wait, comm, &all, sizeof all);
    oriel_engine_lock();
    if (!all.has_failed && !(spans_nodes && oriel_ucp_is_too_slow(&all.plan, &reason)))
        oriel_ucp_start(comm->size, &all.plan, &reason);
    oriel_engine_unlock();
    return oriel_agree_on_reason(wait, comm, &reason);
}

/* Starts UCX, and fills the table with entries that have its addresses. */
static oriel_status_t start_network(oriel_wait_t *wait, const oriel_win_params_t *params,
                                    oriel_group_t *group)
{
    const oriel_comm_t *comm = &params->comm;
    oriel_status_t status = start_ucx(wait, params, group->spans_nodes);
    if (status != ORIEL_OK)
        return status;
    int64_t pmix_namespace = prefers_pmix(comm->size) ? oriel_pmix_claim() : 0;
    struct {
        int64_t addresses_size;
        oriel_minmax_t pmix_namespace;
    } all = {(int64_t)oriel_addresses_size(oriel_self.addresses), oriel_minmax_of(pmix_namespace)};
    oriel_allreduce_max(wait, comm, &all, sizeof all);
    group->has_network = true;
    status = fill_table(wait, comm, group, all.addresses_size,
                        pmix_namespace != 0 && oriel_minmax_is_equal(all.pmix_namespace));
    if (pmix_namespace != 0)
        oriel_pmix_release();
    return status;
}

static oriel_status_t wire_up(oriel_wait_t *wait, const oriel_win_params_t *params,
                              oriel_group_t *group, bool needs_network)
{
    const oriel_comm_t *comm = &params->comm;
    oriel_status_t status = needs_network ? start_network(wait, params, group)
                                          : fill_table(wait, comm, group, 0, false);
    if (status != ORIEL_OK)
        return status;
    group->maps_neighbours =
        oriel_local_connect(wait, comm, &group->addresses, &group->has_neighbours);
    if (!needs_network && group->maps_neighbours)
        oriel_log(ORIEL_LOG_INFO, "wire-up by MPI among %d ranks, which need no network",
                  comm->size);
    else if (!needs_network) /* messages between some neighbours need UCX after all */
        status = start_network(wait, params, group);
    if (status != ORIEL_OK)
        return status;

    group->nodes = oriel_node_tree_of(&group->addresses, group->rank);
    /* Both ends of a connection must agree on when it ends, so a group holds every process of
     * another job, whether or not this rank uses it. */
    oriel_engine_lock();
    for (int rank = 0; group->spans_jobs && rank < group->size; rank++)
        if (oriel_address_table_at(&group->addresses, rank)->job != group->job)
            oriel_group_process(group, oriel_address_table_at(&group->addresses, rank));
    oriel_engine_unlock();
    return ORIEL_OK;
}

oriel_group_query_t oriel_wireup_begin(const oriel_win_params_t *params,
                                       oriel_group_candidates_t *candidates)
{
    const oriel_comm_t *comm = &params->comm;
    oriel_group_query_t query = {.needs_network = oriel_config.force != ORIEL_FORCE_NOTHING ||
                                                  oriel_config.bootstrap == ORIEL_BOOTSTRAP_PMIX ||
                                                  !oriel_config.ring,
                                 .spans_jobs = params->job != 0,
                                 .node = oriel_minmax_of((int64_t)oriel_self.info.node)};
    oriel_engine_lock();
    for (int slot = 0; slot < ORIEL_GROUP_CACHE_SLOTS; slot++) {
        oriel_group_t *group = oriel_group_cached(slot);
        bool fits = group != NULL && group->size == comm->size && group->rank == comm->rank;
        candidates->groups[slot] = fits ? group : NULL;
        query.cached[slot] = oriel_minmax_of(fits ? (int64_t)group->id : 0);
        if (fits)
            group->references++;
    }
    oriel_engine_unlock();
    return query;
}

void oriel_wireup_end(oriel_group_candidates_t *candidates)
{
    oriel_engine_lock();
    for (int slot = 0; slot < ORIEL_GROUP_CACHE_SLOTS; slot++)
        if (candidates->groups[slot] != NULL)
            oriel_group_release(candidates->groups[slot]);
    oriel_engine_unlock();
}

oriel_status_t oriel_wireup_join(oriel_wait_t *wait, const oriel_win_params_t *params,
                                 const oriel_group_query_t *query,
                                 const oriel_group_candidates_t *candidates, uint64_t id,
                                 oriel_group_t **joined)
{
    const oriel_comm_t *comm = &params->comm;
    for (int slot = 0; slot < ORIEL_GROUP_CACHE_SLOTS; slot++) {
        if (candidates->groups[slot] == NULL || !oriel_minmax_is_equal(query->cached[slot]))
            continue;
        *joined = candidates->groups[slot];
        oriel_engine_lock();
        (*joined)->references++;
        oriel_engine_unlock();
        return ORIEL_OK;
    }
    oriel_group_t *group = oriel_must(malloc(sizeof *group));
    *group =
        (oriel_group_t){.id = id,
                        .rank = comm->rank,
                        .size = comm->size,
                        .job = params->job,
                        .spans_jobs = query->spans_jobs != 0,
                        .spans_nodes = !oriel_minmax_is_equal(query->node),
                        .addresses = {.stride = sizeof(oriel_address_entry_t), .size = comm->size},
                        .references = 1};
    if (comm->size == 1) { /* it needs no wire-up, and so no place in the cache */
        group->addresses.entries = (char *)own_entry(group);
        group->nodes = oriel_node_tree_of(&group->addresses, 0);
        *joined = group;
        return ORIEL_OK;
    }
    oriel_status_t status =
        wire_up(wait, params, group, query->needs_network || group->spans_nodes);
    oriel_engine_lock();
    if (status == ORIEL_OK)
        oriel_group_cache(*joined = group);
    else
        oriel_group_release(group);
    oriel_engine_unlock();
    return status;
}
