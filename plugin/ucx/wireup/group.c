#include "wireup/group.h"

#include "fabric/farlink.h"
#include "wireup/neighbour.h"

#include <stdlib.h>

oriel_table_t oriel_groups;

void oriel_group_leave(oriel_group_t *group)
{
    if (--group->references > 0)
        return;
    oriel_table_take(&oriel_groups, group->id);
    if (group->has_network)
        oriel_farlink_expect_strangers(-1);
    oriel_roster_close(&group->roster);
    oriel_table_clear(&group->known, NULL);
    free(group->neighbours);
    free(group);
}

oriel_process_t *oriel_group_sparse_member(oriel_group_t *group, int rank)
{
    oriel_process_t *process = oriel_table_get(&group->known, (uint64_t)rank);
    const oriel_roster_entry_t *entry;
    if (process != NULL || (entry = oriel_roster_find(&group->roster, rank)) == NULL)
        return process;
    process = oriel_neighbour_meet_locked(&entry->contact);
    if (process->mailbox == NULL)
        oriel_die("cannot map the memory of rank %d on this node, though that was possible when "
                  "the window was made; check the limits on open files and address space",
                  rank);
    oriel_table_put(&group->known, (uint64_t)rank, process);
    return process;
}

static int by_rank(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int oriel_group_neighbour(const oriel_group_t *group, int rank)
{
    const int *found =
        bsearch(&rank, group->neighbours, (size_t)group->neighbour_count, sizeof rank, by_rank);
    return found == NULL ? -1 : (int)(found - group->neighbours);
}
