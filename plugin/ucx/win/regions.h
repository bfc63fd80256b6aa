/* The regions attached to a dynamic window: a search tree (a treap) in shared memory. Only its
 * owner changes it. Everyone reads it without a lock, and reads again if its generation moved.
 *
 * The regions in the tree never overlap. Where bytes have been attached more than once, the owner
 * also lists those attaches in private, and the tree holds their union. */
#ifndef ORIEL_UCX_WIN_REGIONS_H
#define ORIEL_UCX_WIN_REGIONS_H

#include "base/table.h"
#include "common/cursor.h"
#include "transport/process.h"

typedef struct oriel_region {
    int64_t start, end;
    oriel_segment_id_t segment;
    uint64_t generation; /* in which it was found */
} oriel_region_t;

typedef struct oriel_region_node {
    _Atomic(int64_t) start, end;
    _Atomic(oriel_segment_id_t) segment;
    _Atomic(uint32_t) children[2]; /* indexes; 0 is none */
} oriel_region_node_t;

/* All zeros is empty. */
typedef struct oriel_regions {
    _Atomic(uint64_t) generation; /* odd during a change, which makes it the writers' lock */
    _Atomic(oriel_segment_id_t) nodes_segment;
    _Atomic(int64_t) nodes;
    _Atomic(uint32_t) root, capacity;
    uint32_t used, spare; /* for the owner: nodes ever used, and a list of free ones */
    oriel_table_t *nests; /* for the owner: those lists by their region's start, or NULL for none */
} oriel_regions_t;

typedef enum oriel_lookup {
    ORIEL_LOOKUP_FOUND,
    ORIEL_LOOKUP_MISSING,
    ORIEL_LOOKUP_UNREADABLE /* the table lies in a segment that this process cannot map */
} oriel_lookup_t;

/* For the owner. A region holds at least one byte; one that overlaps another is an error. */
oriel_status_t oriel_regions_add(oriel_regions_t *regions, oriel_region_t region);
/* Attaches bytes once more. Gives ORIEL_DECLINED unless one region holds them all. */
oriel_status_t oriel_regions_nest(oriel_regions_t *regions, int64_t start, int64_t end);
/* Ends the shortest attach at `base`. Gives the start of the region that has thereby lost some or
 * all of its bytes, or else one of these. */
enum { ORIEL_REGION_NOT_ATTACHED = -1, ORIEL_REGION_STAYS = -2 };
int64_t oriel_regions_remove(oriel_regions_t *regions, int64_t base);
void oriel_regions_destroy(oriel_regions_t *regions);

/* Finds the region that holds `address`. `owner` is NULL for this process's own table. */
oriel_lookup_t oriel_regions_find(const oriel_regions_t *regions, oriel_process_t *owner,
                                  int64_t address, oriel_region_t *region);
/* Finds whether every byte of a vector is attached, in however many regions. */
oriel_lookup_t oriel_regions_cover(const oriel_regions_t *regions, oriel_process_t *owner,
                                   const oriel_vector_t *vector);

#endif
