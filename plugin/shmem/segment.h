/* This process's shared memory as its neighbours see it. The first segment tells them how to map
 * the others. Every call but the first is thread-safe. */
#ifndef ORIEL_SHMEM_SEGMENT_H
#define ORIEL_SHMEM_SEGMENT_H

#include "shmem/config.h"
#include "shmem/fd_passing.h"

/* An address in its owner's memory. Segment 0 means private memory. */
typedef struct oriel_place {
    oriel_segment_id_t segment;
    int64_t address;
} oriel_place_t;

/* Lies at the start of the first segment. The caller's header follows on the next page. */
typedef struct oriel_segment_table {
    oriel_catalog_t catalogs[ORIEL_STORES];
} oriel_segment_table_t;

static inline int64_t oriel_segment_table_size(void)
{
    return oriel_round_up(sizeof(oriel_segment_table_t), oriel_shmem_config.page);
}

/* Makes the first segment, with `header_bytes` of page-aligned, untouched zeros for the caller. */
oriel_status_t oriel_segments_init(int64_t header_bytes, void **header);
oriel_shm_handle_t oriel_segments_handle(void);

/* The place of a range. Its segment is 0 unless neighbours can map the whole range. Takes no lock.
 */
oriel_place_t oriel_segment_place(const void *address, int64_t size);
/* Whether a whole range lies in the pool's segments, be they shared or private. Takes no lock. */
bool oriel_segment_holds(const void *address, int64_t size);
int oriel_segment_count(void);
/* Whether the shared heap serves malloc. Its blocks then have places too. */
bool oriel_segment_has_heap(void);
/* Why some segment is private memory, or NULL if none ever was. */
const char *oriel_segment_trouble(void);

/* For this folder alone. */
extern ORIEL_HIDDEN oriel_store_t oriel_pool_store;

#endif
