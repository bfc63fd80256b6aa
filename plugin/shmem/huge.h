/* Shared memory that gets transparent huge pages when private memory would.
 *
 * A memfd obeys transparent_hugepage/shmem_enabled, which is usually `never`. Every other tmpfs
 * obeys its own `huge` option, so the file lies in one that is mounted nowhere and that no other
 * process sees. Pages are then huge from their first touch, and untouched ranges cost nothing. */
#ifndef ORIEL_SHMEM_HUGE_H
#define ORIEL_SHMEM_HUGE_H

#include "shmem/file.h"

/* The size of a huge page: what one page of 8-byte table entries maps. */
static inline int64_t oriel_huge_size(int64_t page)
{
    return page / 8 * page;
}

/* The `huge` option that matches malloc on this machine: "always", "advise", or NULL for none. */
const char *oriel_huge_policy(void);

/* Gives false if the kernel allows no such file: it takes Linux 5.2, and either CAP_SYS_ADMIN or
 * user namespaces. Calls no malloc. */
bool oriel_huge_file_create(const char *policy, oriel_file_t *file);

#endif
