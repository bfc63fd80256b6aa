/* A neighbour's GPU memory, mapped into this process through an IPC handle. */
#ifndef ORIEL_UCX_GPU_MAPPING_H
#define ORIEL_UCX_GPU_MAPPING_H

#include "gpu/gpu.h"

typedef struct oriel_gpu_mapping {
    atomic_int references;
    int64_t base; /* add it to one of the owner's addresses */
    int64_t address;
    uint64_t id; /* of its block here */
} oriel_gpu_mapping_t;

/* For the owner. False if the memory at `address` is none that a neighbour could map. */
bool oriel_gpu_share(int64_t address, oriel_gpu_export_t *shared);

/* Gives a mapping with one reference, or NULL. It is opened in the context of `opener`. */
oriel_gpu_mapping_t *oriel_gpu_mapping_open(const oriel_gpu_export_t *shared,
                                            const oriel_gpu_block_t *opener);
/* False once the program has destroyed that context, and so the mapping. */
bool oriel_gpu_mapping_is_open(const oriel_gpu_mapping_t *mapping);
/* The last release closes it. NULL is ignored. */
void oriel_gpu_mapping_release(oriel_gpu_mapping_t *mapping);

#endif
