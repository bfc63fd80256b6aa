/* The address of every rank of a group. The ranks of a node normally share one table, in a file in
 * /dev/shm that has a name only until all have opened it. After wire-up a table never changes, so
 * reading it takes no lock and no help from another process. */
#ifndef ORIEL_UCX_WIREUP_ADDRESS_TABLE_H
#define ORIEL_UCX_WIREUP_ADDRESS_TABLE_H

#include "transport/process.h"

/* How to reach one rank. If the group uses the network, its oriel_addresses_t follows. */
typedef struct oriel_address_entry {
    oriel_process_info_t info; /* all zeros until the entry is filled */
    int64_t job;               /* equal among the ranks of one MPI_COMM_WORLD */
} oriel_address_entry_t;

typedef struct oriel_address_table {
    char *entries;
    size_t stride; /* the size of the longest entry, a multiple of 8 */
    int size;
    bool is_shared; /* if not, the entries come from malloc */
} oriel_address_table_t;

/* Maps this node's table for the group `id`, given its stride and size, and fills the entry of
 * `rank`. Returns how many ranks had done so before, or -1 if it cannot. */
int oriel_address_table_open(oriel_address_table_t *table, uint64_t id, int rank,
                             const oriel_address_entry_t *mine);
/* These two are for when every rank has tried that. The second gives how many share this table. */
void oriel_address_table_unlink(uint64_t id);
int oriel_address_table_sharers(const oriel_address_table_t *table);

/* Frees the entries, if there are any. */
void oriel_address_table_close(oriel_address_table_t *table);

static inline oriel_address_entry_t *oriel_address_table_at(const oriel_address_table_t *table,
                                                            int rank)
{
    return (oriel_address_entry_t *)(table->entries + (size_t)rank * table->stride);
}

/* Whether `rank` is on this node. */
static inline bool oriel_address_table_is_local(const oriel_address_table_t *table, int rank)
{
    return oriel_address_table_at(table, rank)->info.node == oriel_self.info.node;
}

#endif
