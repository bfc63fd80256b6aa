#include "wireup/full.h"

#include "wireup/bootstrap.h"

#include <stdlib.h>

static oriel_group_t *recent[2];

oriel_membership_t oriel_full_membership(void)
{
    oriel_membership_t membership = {.uid = oriel_config.uid};
    oriel_engine_lock();
    for (int i = 0; i < 2; i++)
        membership.recent[i] = recent[i] == NULL ? 0 : recent[i]->id;
    oriel_engine_unlock();
    return membership;
}

static oriel_group_t *create(uint64_t hash, const uint64_t *uids, int size)
{
    size_t members = (size_t)size * sizeof(oriel_process_t *);
    oriel_group_t *group = oriel_must(calloc(1, sizeof *group + members));
    int count = 0;
    for (int rank = 0; rank < size; rank++) {
        group->members[rank] = oriel_process_find(uids[rank]);
        count += group->members[rank]->is_neighbour;
    }
    group->id = hash;
    group->size = size;
    group->neighbours = oriel_must(calloc((size_t)oriel_max(count, 1), sizeof(int)));
    for (int rank = 0; rank < size; rank++)
        if (group->members[rank]->is_neighbour)
            group->neighbours[group->neighbour_count++] = rank;
    oriel_table_put(&oriel_groups, hash, group);
    return group;
}

static void remember(oriel_group_t *group)
{
    if (group == recent[0] || group->size == 1)
        return;
    group->references++;
    if (recent[1] != NULL)
        oriel_group_leave(recent[1]);
    recent[1] = recent[0];
    recent[0] = group;
}

static const oriel_membership_t *membership_of(const oriel_membership_t *memberships, size_t stride,
                                               int rank)
{
    return (const oriel_membership_t *)((const char *)memberships + (size_t)rank * stride);
}

oriel_status_t oriel_full_join(oriel_wait_t *wait, const oriel_comm_t *comm,
                               const oriel_membership_t *memberships, size_t stride,
                               oriel_receive_fn *receive, oriel_group_t **joined)
{
    uint64_t hash = 0, *uids = oriel_must(calloc((size_t)comm->size, sizeof *uids));
    for (int rank = 0; rank < comm->size; rank++) {
        uids[rank] = membership_of(memberships, stride, rank)->uid;
        hash = oriel_mix(hash + uids[rank]);
    }
    hash &= ~(uint64_t)ORIEL_WINDOW_ID_BIT; /* a sparse group has the id of a window */
    /* Every rank decides from the same memberships, so all enter wire-up or none does. */
    bool is_known = true;
    for (int rank = 0; rank < comm->size; rank++) {
        const oriel_membership_t *membership = membership_of(memberships, stride, rank);
        is_known &= membership->recent[0] == hash || membership->recent[1] == hash;
    }
    oriel_status_t status =
        is_known || comm->size == 1 ? ORIEL_OK : oriel_bootstrap(wait, comm, receive);
    if (status != ORIEL_OK) {
        free(uids);
        return status;
    }

    oriel_engine_lock();
    oriel_group_t *group = oriel_table_get(&oriel_groups, hash);
    if (group == NULL)
        group = create(hash, uids, comm->size);
    group->references++;
    remember(group);
    oriel_engine_unlock();
    free(uids);
    *joined = group;
    return ORIEL_OK;
}
