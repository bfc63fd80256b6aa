/* One neighbour's segments, each mapped on first use. The cache is keyed by segment id: a new
 * segment often gets a freed one's address, and stores through the old mapping would be lost. */
#ifndef ORIEL_SHMEM_MAPPING_H
#define ORIEL_SHMEM_MAPPING_H

#include "shmem/segment.h"

typedef struct oriel_mapping {
    _Atomic(oriel_segment_id_t) id; /* of the segment mapped, or 0 */
    _Atomic(int64_t) shift;         /* from its owner's addresses to ours */
} oriel_mapping_t;

/* The part of a neighbour's record that the inline lookup below reads. */
typedef struct oriel_mappings {
    oriel_mapping_t slots[ORIEL_SLOTS];
} oriel_mappings_t;

/* Maps a neighbour's first segment, or gives NULL and a cause. Where /proc is forbidden the
 * neighbour must be calling oriel_fd_passing_serve, and this calls `wait` until it has answered.
 * With no `wait`, only /proc is tried. */
oriel_mappings_t *oriel_mappings_open(const oriel_shm_handle_t *shm_handle, void (*wait)(void *),
                                      void *context, const char **cause);
/* Unmaps everything. No other thread may be using it. */
void oriel_mappings_close(oriel_mappings_t *mappings);

/* The rest is thread-safe, and needs nothing from the neighbour. */

/* What oriel_segments_init gave the neighbour. */
void *oriel_mappings_header(oriel_mappings_t *mappings);
/* Unmaps the segments that the neighbour has destroyed. It is quick when there are none. */
void oriel_mappings_sweep(oriel_mappings_t *mappings);
/* Why a live segment was out of reach, or NULL if none ever was. */
const char *oriel_mappings_trouble(oriel_mappings_t *mappings);

void *oriel_mappings_reach_first(oriel_mappings_t *mappings, oriel_place_t place);

/* A place's address in this process, good for as long as the neighbour keeps the memory. NULL if
 * the place is private or its segment cannot be mapped, and then later calls give NULL too. */
ORIEL_INLINE void *oriel_mappings_reach(oriel_mappings_t *mappings, oriel_place_t place)
{
    const oriel_mapping_t *slot = &mappings->slots[place.segment % ORIEL_SLOTS];
    if (place.segment == 0)
        return NULL;
    if (ORIEL_LIKELY(oriel_load_acquire(&slot->id) == place.segment))
        return oriel_pointer(place.address + oriel_load_relaxed(&slot->shift));
    return oriel_mappings_reach_first(mappings, place);
}

#endif
