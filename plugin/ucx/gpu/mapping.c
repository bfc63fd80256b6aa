#include "gpu/mapping.h"

#include "base/config.h"

#include <stdlib.h>

bool oriel_gpu_share(int64_t address, oriel_gpu_export_t *shared)
{
    oriel_gpu_block_t block;
    char *stage;
    const oriel_gpu_runtime_t *runtime =
        oriel_gpu_locate(address, &block) && block.end != 0 && !block.is_managed
            ? oriel_gpu_enter(&block, &stage)
            : NULL;
    if (runtime == NULL)
        return false;
    shared->id = block.id;
    bool is_shared = runtime->share(address, shared);
    oriel_gpu_leave();
    return is_shared;
}

oriel_gpu_mapping_t *oriel_gpu_mapping_open(const oriel_gpu_export_t *shared,
                                            const oriel_gpu_block_t *opener)
{
    char *stage;
    int64_t address;
    const oriel_gpu_runtime_t *runtime = oriel_gpu_enter(opener, &stage);
    if (runtime == NULL)
        return NULL;
    oriel_gpu_block_t block = {0};
    if (runtime->open(shared, &address) && (!oriel_gpu_locate(address, &block) || block.end == 0))
        runtime->close(address);
    oriel_gpu_leave();
    if (block.end == 0)
        return NULL;
    oriel_gpu_mapping_t *mapping = oriel_must(malloc(sizeof *mapping));
    *mapping = (oriel_gpu_mapping_t){1, address - shared->start, address, block.id};
    return mapping;
}

static bool find_block(const oriel_gpu_mapping_t *mapping, oriel_gpu_block_t *block)
{
    return oriel_gpu_locate(mapping->address, block) && block->end != 0 && block->id == mapping->id;
}

bool oriel_gpu_mapping_is_open(const oriel_gpu_mapping_t *mapping)
{
    oriel_gpu_block_t block;
    return find_block(mapping, &block);
}

void oriel_gpu_mapping_release(oriel_gpu_mapping_t *mapping)
{
    if (mapping == NULL || atomic_fetch_sub(&mapping->references, 1) > 1)
        return;
    char *stage;
    oriel_gpu_block_t block;
    const oriel_gpu_runtime_t *runtime =
        find_block(mapping, &block) ? oriel_gpu_enter(&block, &stage) : NULL;
    if (runtime != NULL) {
        runtime->close(mapping->address);
        oriel_gpu_leave();
    }
    free(mapping);
}
