#include "wireup/node_tree.h"

#include "base/config.h"

#include <stdlib.h>

oriel_node_tree_t oriel_node_tree_of(const oriel_address_table_t *addresses, int rank)
{
    oriel_node_tree_t tree = {0};
    oriel_table_t seen = {0};
    int *leaders = oriel_must(calloc((size_t)addresses->size, sizeof *leaders)), own = 0;
    for (int other = 0; other < addresses->size; other++) {
        oriel_address_entry_t *entry = oriel_address_table_at(addresses, other);
        bool is_local = oriel_address_table_is_local(addresses, other);
        tree.local_rank += is_local && other < rank;
        if (oriel_table_get(&seen, entry->info.node) != NULL)
            continue;
        oriel_table_put(&seen, entry->info.node, entry);
        own = is_local ? tree.count : own;
        leaders[tree.count++] = other;
    }
    tree.leader = leaders[own];
    tree.parent = own == 0 ? -1 : leaders[(own - 1) / 2];
    for (int child = 2 * own + 1; child <= 2 * own + 2 && child < tree.count; child++)
        tree.children[tree.child_count++] = leaders[child];
    oriel_table_clear(&seen, NULL);
    free(leaders);
    return tree;
}
