/* Where shared pages land. A neighbour may be the first to touch one, so a policy on the file takes
 * the place of first touch. */
#ifndef ORIEL_SHMEM_NUMA_H
#define ORIEL_SHMEM_NUMA_H

#include <internal/util.h>

/* Makes the whole pages in a range follow the calling thread: its own policy if it has one, as
 * under numactl, or else its node if it is bound within one, or else first touch. Touches no page
 * and moves none. */
void oriel_numa_place(const void *base, int64_t size);

#endif
