#include "wireup/sparse.h"

#include "fabric/link.h"
#include "wireup/directory.h"
#include "wireup/neighbour.h"

#include <stdlib.h>

static oriel_group_t *recent[ORIEL_SPARSE_RECENT]; /* each where its id puts it */
static atomic_bool has_given_up;

static bool is_forced(void)
{
    return oriel_config.force != ORIEL_FORCE_NOTHING;
}

/* Without agents a lookup could wait for a third rank that is computing. Without the inbox, the
 * first access to a neighbour would need its address. */
oriel_bid_t oriel_sparse_bid(const oriel_comm_t *comm, oriel_stake_t *stake)
{
    oriel_bid_t bid = {.needs_full = !oriel_config.agent || (!oriel_config.ring && !is_forced()) ||
                                     oriel_config.bootstrap == ORIEL_BOOTSTRAP_PMIX,
                       .node = oriel_span_of((int64_t)oriel_self.contact.node),
                       .is_forced = oriel_span_of(is_forced())};
    bid.needs_full |= oriel_peek(&has_given_up);
    oriel_engine_lock();
    for (int i = 0; i < ORIEL_SPARSE_RECENT; i++) {
        oriel_group_t *group = recent[i];
        bool fits = group != NULL && group->size == comm->size && group->rank == comm->rank;
        stake->groups[i] = fits ? group : NULL;
        bid.recent[i] = oriel_span_of(fits ? (int64_t)group->id : 0);
        if (fits)
            group->references++;
    }
    oriel_engine_unlock();
    return bid;
}

void oriel_sparse_withdraw(oriel_stake_t *stake)
{
    oriel_engine_lock();
    for (int i = 0; i < ORIEL_SPARSE_RECENT; i++)
        if (stake->groups[i] != NULL)
            oriel_group_leave(stake->groups[i]);
    oriel_engine_unlock();
}

static bool meet_all(oriel_wait_t *wait, const oriel_roster_t *roster)
{
    bool are_near = true;
    for (int i = 0; i < roster->count; i++)
        are_near &= oriel_link_is_near(oriel_neighbour_meet(wait, &roster->entries[i].contact));
    return are_near;
}

/* Whether every two ranks of a node can reach each other's mailbox. If each can open the next in
 * the roster through /proc, any can open any other later. Otherwise descriptors must be handed
 * over, which only works now. */
static bool link_nodes(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_group_t *group,
                       bool is_one_node)
{
    oriel_roster_t *roster = &group->roster;
    int fd = oriel_roster_sign(group->id, group->rank);
    bool has_failed = oriel_anyone(wait, comm, fd < 0);
    has_failed |= !oriel_roster_read(group->id, fd, roster);
    const oriel_roster_entry_t *mine = oriel_roster_find(roster, group->rank);
    has_failed |= mine == NULL || (is_one_node && roster->count != group->size);
    struct {
        int64_t has_failed, needs_handover;
    } outlook = {has_failed, false};
    if (!has_failed && roster->count > 1)
        outlook.needs_handover = !oriel_neighbour_is_open(
            &roster->entries[(mine - roster->entries + 1) % roster->count].contact);
    oriel_maximize(wait, comm, &outlook, sizeof outlook);
    return !outlook.has_failed &&
           (!outlook.needs_handover || !oriel_anyone(wait, comm, !meet_all(wait, roster)));
}

static oriel_status_t link_network(oriel_wait_t *wait, const oriel_comm_t *comm,
                                   oriel_group_t *group, oriel_receive_fn *receive)
{
    oriel_engine_lock();
    oriel_status_t status = oriel_farlink_start(comm->size, receive);
    group->has_network = true;
    oriel_farlink_expect_strangers(1);
    oriel_engine_unlock();
    oriel_launch_t launch = {oriel_vote(status != ORIEL_OK, comm->rank, status),
                             status == ORIEL_OK ? (int64_t)oriel_card_write(&oriel_self, NULL) : 0};
    oriel_maximize(wait, comm, &launch, sizeof launch);
    if (launch.failure != 0)
        return status != ORIEL_OK
                   ? status
                   : oriel_fail((uint8_t)launch.failure, "rank %d could not start UCX",
                                oriel_voter(launch.failure));
    size_t size = (size_t)oriel_round_up(launch.card_size, sizeof(uint32_t));
    char *card = oriel_must(calloc(1, size));
    oriel_card_write(&oriel_self, card);
    oriel_pass_on(wait, comm, card, size);
    oriel_directory_build(wait, group, card, size);
    free(card);
    /* No lookup may start before every rank has its fingers. */
    oriel_anyone(wait, comm, false);
    return ORIEL_OK;
}

static oriel_group_t *create(const oriel_comm_t *comm, uint64_t id)
{
    oriel_group_t *group = oriel_must(malloc(sizeof *group));
    *group = (oriel_group_t){id, comm->size, 1, .is_sparse = true, .rank = comm->rank};
    oriel_table_put(&group->known, (uint64_t)comm->rank, &oriel_self);
    oriel_engine_lock();
    oriel_table_put(&oriel_groups, id, group);
    oriel_engine_unlock();
    return group;
}

static oriel_group_t *recall(const oriel_bid_t *bids)
{
    oriel_group_t *group = NULL;
    oriel_engine_lock();
    for (int i = 0; i < ORIEL_SPARSE_RECENT && group == NULL; i++)
        if (oriel_span_is_point(bids->recent[i]) && bids->recent[i].high != 0)
            group = oriel_table_get(&oriel_groups, (uint64_t)bids->recent[i].high);
    if (group != NULL)
        group->references++;
    oriel_engine_unlock();
    return group;
}

/* Two groups that keep displacing each other soon get ids that do not. */
static void remember(oriel_group_t *group)
{
    oriel_group_t **slot = &recent[oriel_mix(group->id) % ORIEL_SPARSE_RECENT];
    if (*slot != NULL)
        oriel_group_leave(*slot);
    group->references++;
    *slot = group;
}

oriel_status_t oriel_sparse_join(oriel_wait_t *wait, const oriel_comm_t *comm,
                                 const oriel_bid_t *bids, uint64_t id, oriel_receive_fn *receive,
                                 oriel_group_t **joined)
{
    *joined = NULL;
    if (bids->needs_full || !oriel_span_is_point(bids->is_forced) ||
        (*joined = recall(bids)) != NULL)
        return ORIEL_OK;
    oriel_group_t *group = create(comm, id);
    bool is_one_node = oriel_span_is_point(bids->node);
    bool is_linked = is_forced() || link_nodes(wait, comm, group, is_one_node);
    oriel_status_t status = ORIEL_OK;
    if (!is_linked) {
        oriel_poke(&has_given_up, true);
        oriel_log(ORIEL_LOG_INFO, "the ranks of some node share no roster or no mailboxes, so "
                                  "every rank will learn of every other");
    } else if (is_forced() || !is_one_node) {
        status = link_network(wait, comm, group, receive);
    }
    if (is_linked && status == ORIEL_OK) {
        *joined = group;
        oriel_log(ORIEL_LOG_INFO, "wire-up by MPI among %d ranks, which %s", comm->size,
                  group->has_network ? "look up addresses on first use" : "need no network");
    }
    oriel_engine_lock();
    (*joined != NULL ? remember : oriel_group_leave)(group);
    oriel_engine_unlock();
    return status;
}
