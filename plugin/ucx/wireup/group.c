#include "wireup/group.h"

#include "transport/transport.h"
#include "wireup/local.h"

#include <stdlib.h>

oriel_traffic_t oriel_lookup_traffic;

static oriel_group_t *cache[ORIEL_GROUP_CACHE_SLOTS];

oriel_process_t *oriel_group_process(oriel_group_t *group, const oriel_address_entry_t *entry)
{
    oriel_process_t *process = oriel_process_of(&entry->info);
    if (entry->job != group->job && oriel_table_get(&group->other_jobs, entry->info.uid) == NULL) {
        oriel_table_put(&group->other_jobs, entry->info.uid, process);
        process->groups++;
    }
    if (group->has_network &&
        !oriel_process_set_addresses(process, entry + 1, group->addresses.stride - sizeof *entry))
        oriel_die("a rank sent a malformed address; is it the same version of Oriel?");
    return process;
}

static ORIEL_OUT_OF_LINE oriel_process_t *add_member(oriel_group_t *group, int rank)
{
    oriel_process_t *process =
        oriel_group_process(group, oriel_address_table_at(&group->addresses, rank));
    oriel_local_map(process, NULL);
    if (process->is_neighbour && process->mailbox == NULL && group->maps_neighbours)
        oriel_die("cannot map the memory of rank %d on this node, though that was possible when "
                  "the window was made; check the limits on open files and address space",
                  rank);
    oriel_table_put(&group->members, (uint64_t)rank, process);
    return process;
}

oriel_process_t *oriel_group_member(oriel_group_t *group, int rank)
{
    oriel_process_t *process = oriel_table_get(&group->members, (uint64_t)rank);
    return ORIEL_LIKELY(process != NULL) ? process : add_member(group, rank);
}

static void release_process(void *member)
{
    oriel_process_t *process = member;
    if (--process->groups == 0)
        oriel_transport_disconnect(process);
}

static void destroy(oriel_group_t *group)
{
    oriel_table_clear(&group->other_jobs, release_process);
    oriel_table_clear(&group->members, NULL);
    oriel_address_table_close(&group->addresses);
    free(group);
}

static oriel_group_t **slot_of(const oriel_group_t *group)
{
    return &cache[oriel_mix(group->id) % ORIEL_GROUP_CACHE_SLOTS];
}

oriel_group_t *oriel_group_cached(int slot)
{
    return cache[slot];
}

/* Each wire-up draws a new id, so two groups that displace each other soon get different slots. */
void oriel_group_cache(oriel_group_t *group)
{
    oriel_group_t *old = *slot_of(group);
    *slot_of(group) = group;
    if (old != NULL && old->references == 0)
        destroy(old);
}

void oriel_group_release(oriel_group_t *group)
{
    if (--group->references > 0)
        return;
    if (*slot_of(group) == group) {
        if (!group->spans_jobs)
            return;
        *slot_of(group) = NULL;
    }
    destroy(group);
}
