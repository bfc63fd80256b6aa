/* MPI_Alloc_mem under AddressSanitizer or memcheck. Those know the bounds of malloc's blocks, where
 * each was made and freed, and which have leaked, so the blocks come from malloc. Thread-safe. */
#ifndef ORIEL_SHMEM_CHECKED_H
#define ORIEL_SHMEM_CHECKED_H

#include <internal/util.h>

/* Whether one of the two runs this process. */
bool oriel_checked_is_on(void);
/* Gives NULL if malloc has no memory. */
void *oriel_checked_alloc(int64_t size, int64_t alignment);
/* Returns false, and does nothing, unless one of these blocks starts at `base`. */
bool oriel_checked_free(void *base);
/* Whether the address lies in one of these blocks. */
bool oriel_checked_holds(const void *address);

#endif
