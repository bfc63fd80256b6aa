#include "shmem/block.h"

#include <sys/mman.h>

enum { SLAB = 256 << 10, FIRST_BITS = 9 };

static int64_t index_size(int bits)
{
    return (int64_t)sizeof(oriel_mem_block_t *) << bits;
}

static void grow_index(oriel_mem_blocks_t *blocks)
{
    oriel_mem_block_t **old = blocks->buckets;
    int old_bits = blocks->bits, bits = old == NULL ? FIRST_BITS : old_bits + 1;
    oriel_mem_block_t **buckets = oriel_file_map(-1, 0, index_size(bits), 1);
    if (buckets == NULL)
        return;
    blocks->buckets = buckets;
    blocks->bits = bits;
    blocks->indexed = 0;
    if (old == NULL)
        return;
    for (int64_t i = 0; i < INT64_C(1) << old_bits; i++)
        for (oriel_mem_block_t *block = old[i], *next; block != NULL; block = next) {
            next = block->chain;
            oriel_mem_blocks_index(blocks, block);
        }
    munmap(old, (size_t)index_size(old_bits));
}

bool oriel_mem_blocks_reserve(oriel_mem_blocks_t *blocks, int count)
{
    if (blocks->buckets == NULL || blocks->indexed >> blocks->bits != 0)
        grow_index(blocks);
    if (blocks->buckets == NULL || blocks->indexed >> blocks->bits != 0)
        return false;
    if (blocks->spares + blocks->fresh_count >= count)
        return true;
    oriel_mem_block_t *slab = oriel_file_map(-1, 0, SLAB, 1);
    if (slab == NULL)
        return false;
    for (; blocks->fresh_count > 0; blocks->fresh_count--)
        oriel_mem_blocks_delete(blocks, blocks->fresh++);
    blocks->fresh = slab;
    blocks->fresh_count = SLAB / sizeof *slab;
    return true;
}

oriel_mem_block_t *oriel_mem_blocks_new(oriel_mem_blocks_t *blocks)
{
    oriel_mem_block_t *block = blocks->spare;
    if (block == NULL) {
        blocks->fresh_count--;
        return blocks->fresh++;
    }
    blocks->spare = block->next;
    blocks->spares--;
    return block;
}

void oriel_mem_blocks_delete(oriel_mem_blocks_t *blocks, oriel_mem_block_t *block)
{
    block->next = blocks->spare;
    blocks->spare = block;
    blocks->spares++;
}

void oriel_mem_blocks_index(oriel_mem_blocks_t *blocks, oriel_mem_block_t *block)
{
    oriel_mem_block_t **bucket = oriel_mem_blocks_bucket(blocks, block->start);
    block->chain = *bucket;
    *bucket = block;
    blocks->indexed++;
}

void oriel_mem_blocks_unindex(oriel_mem_blocks_t *blocks, oriel_mem_block_t *block)
{
    oriel_mem_block_t **link = oriel_mem_blocks_bucket(blocks, block->start);
    while (*link != block)
        link = &(*link)->chain;
    *link = block->chain;
    blocks->indexed--;
}
