/* The allocator behind MPI_Alloc_mem, windows and control blocks. Its memory is shared with
 * neighbours where that is possible, and is resident only once it is touched. Thread-safe. */
#ifndef ORIEL_SHMEM_POOL_H
#define ORIEL_SHMEM_POOL_H

#include "shmem/config.h"

enum { ORIEL_POOL_GRAIN = ORIEL_CACHE_LINE };

typedef enum oriel_owner {
    ORIEL_OWNER_PROGRAM, /* MPI_Alloc_mem */
    ORIEL_OWNER_WINDOW,  /* MPI_Win_allocate, which a forked child shares */
    ORIEL_OWNER_SHARED,  /* MPI_Win_allocate_shared: the same, and it starts as zeros */
    ORIEL_OWNER_DEVICE,  /* control blocks, in segments that ORIEL_POOL_KEEP ignores */
} oriel_owner_t;

/* `alignment` is 0 or a power of two. The bytes may be stale. Gives NULL and a cause on failure. */
void *oriel_pool_alloc(int64_t size, int64_t alignment, oriel_owner_t owner, const char **cause);
/* Frees a new block of ORIEL_OWNER_WINDOW, and gives one in private memory instead, or NULL. That
 * is for a window that has no neighbours. */
void *oriel_pool_make_private(void *base, int64_t size, int64_t alignment);
/* Returns false, and does nothing, unless `base` is a live allocation of that owner. */
bool oriel_pool_free(void *base, oriel_owner_t owner);

/* The largest request that could succeed: this machine's memory and swap. */
int64_t oriel_pool_limit(void);

/* MPI_Alloc_mem and MPI_Free_mem. Under AddressSanitizer or memcheck the memory is malloc's, and
 * so is private. Freeing declines an address that is not Oriel's. */
oriel_status_t oriel_alloc_mem(int64_t size, int64_t alignment, void **base);
oriel_status_t oriel_free_mem(void *base);

#endif
