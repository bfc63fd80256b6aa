/* The allocator behind MPI_Alloc_mem, MPI_Win_allocate and the control blocks. It carves up a few
 * large segments, which grow geometrically because a node has only some thousands for all its
 * ranks. Its records lie outside the memory that it hands out. Thread-safe. */
#ifndef ORIEL_UCX_FABRIC_POOL_H
#define ORIEL_UCX_FABRIC_POOL_H

#include "base/config.h"

enum { ORIEL_POOL_GRAIN = ORIEL_CACHE_LINE };

/* `alignment` is a power of two. Gives NULL and a cause on failure. */
void *oriel_pool_alloc(int64_t size, int64_t alignment, const char **cause);
/* Returns false, and does nothing, unless `base` is a live allocation. */
bool oriel_pool_free(void *base);

/* The largest request that could succeed: this machine's memory and swap. */
int64_t oriel_pool_limit(void);

/* Makes a range's pages land on the calling thread's NUMA node. Changes no byte. */
void oriel_pool_settle(const void *base, int64_t size);

#endif
