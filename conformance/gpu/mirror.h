/* A mirror is a copy of some of the program's memory, the original, in CUDA memory. MPI is given
 * the mirror, while the program goes on using the original. A third copy holds what both had when
 * they last agreed, and so shows which of them has changed. The caller keeps other threads away. */
#ifndef CONFORMANCE_MIRROR_H
#define CONFORMANCE_MIRROR_H

#include "gpu.h"

typedef struct mirror {
    unsigned char *original;
    unsigned char *placed; /* aligned as the original is, between two guards */
    size_t bytes;
    gpu_memory_t memory;
    bool is_recycled;
    unsigned char *block, *agreed, *scratch; /* each includes the guards */
} mirror_t;

/* A recycled mirror takes the memory of an earlier one, since cuMemFree may wait for the device. */
mirror_t mirror_make(const void *original, size_t bytes, gpu_memory_t memory, bool is_recycled);
/* Overwrites the mirror first, so that a stack that still reads it sends wrong data. */
void mirror_free(mirror_t *mirror);

/* Each of these also checks the guards. The first copies to the original the bytes that have
 * changed in the mirror, and the second copies the original's changes the other way as well. */
void mirror_fetch(mirror_t *mirror);
void mirror_exchange(mirror_t *mirror);
void mirror_check_unchanged(mirror_t *mirror);

/* The kind of memory for the `number`th mirror that has no kind of its own. Half are GPU_DEVICE. */
gpu_memory_t mirror_memory_for(uint64_t number);

#endif
