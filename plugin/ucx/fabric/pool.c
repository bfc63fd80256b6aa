#include "fabric/pool.h"

#include "base/table.h"
#include "fabric/segment.h"

#include <linux/mempolicy.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { SMALLEST_SEGMENT = 16 << 20, DOUBLINGS = 6, STEPS = 8, CLASSES = 64 * STEPS };

typedef struct block {
    int64_t start, size;
    int64_t kept; /* of a free block: at most this much of it is resident */
    bool is_free;
    oriel_segment_t *segment;
    struct block *below, *above;   /* its neighbours in the segment */
    struct block *previous, *next; /* free blocks of its class */
} block_t;

static struct {
    pthread_mutex_t lock;
    oriel_table_t live;
    block_t *classes[CLASSES];
    uint64_t occupied[CLASSES / 64];
    int segments;
    int64_t kept;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Each power of two is divided into STEPS classes. */
static int class_of(int64_t size)
{
    int power = 63 - __builtin_clzll((uint64_t)size);
    return power * STEPS + (int)(size >> (power - 3)) % STEPS;
}

static void enlist(block_t *block)
{
    int class = class_of(block->size);
    block->is_free = true;
    block->previous = NULL;
    block->next = pool.classes[class];
    if (block->next != NULL)
        block->next->previous = block;
    pool.classes[class] = block;
    pool.occupied[class / 64] |= UINT64_C(1) << class % 64;
    pool.kept += block->kept;
}

static void delist(block_t *block)
{
    int class = class_of(block->size);
    block->is_free = false;
    *(block->previous != NULL ? &block->previous->next : &pool.classes[class]) = block->next;
    if (block->next != NULL)
        block->next->previous = block->previous;
    if (pool.classes[class] == NULL)
        pool.occupied[class / 64] &= ~(UINT64_C(1) << class % 64);
    pool.kept -= block->kept;
}

/* The head of the request's own class if it fits, or else a block of the next class in use. */
static block_t *find(int64_t size)
{
    int class = class_of(size);
    if (pool.classes[class] != NULL && pool.classes[class]->size >= size)
        return pool.classes[class];
    for (class += 1; class < CLASSES; class = (class / 64 + 1) * 64) {
        uint64_t later = pool.occupied[class / 64] >> class % 64;
        if (later != 0)
            return pool.classes[class + __builtin_ctzll(later)];
    }
    return NULL;
}

static block_t *grow(int64_t size, const char **cause)
{
    int64_t growth = (int64_t)SMALLEST_SEGMENT << oriel_min(pool.segments, DOUBLINGS), start;
    int64_t needed = oriel_round_up(size, oriel_config.page);
    size = oriel_max(needed, growth);
    oriel_segment_t *segment = oriel_segment_create(size, &start, cause);
    if (segment == NULL && size > needed)
        segment = oriel_segment_create(size = needed, &start, cause);
    if (segment == NULL)
        return NULL;
    block_t *block = oriel_must(malloc(sizeof *block));
    /* An RDMA registration pins every page. */
    *block = (block_t){start, size, oriel_transport.has_rdma ? size : 0, .segment = segment};
    pool.segments++;
    return block;
}

/* Cuts `block` after `size` bytes, and returns the rest. Resident pages are taken to lie first. */
static block_t *split(block_t *block, int64_t size)
{
    block_t *rest = oriel_must(malloc(sizeof *rest));
    *rest =
        (block_t){block->start + size,       block->size - size, oriel_max(block->kept - size, 0),
                  .segment = block->segment, .below = block,     .above = block->above};
    if (rest->above != NULL)
        rest->above->below = rest;
    block->above = rest;
    block->size = size;
    block->kept -= rest->kept;
    return rest;
}

static void absorb_above(block_t *block)
{
    block_t *above = block->above;
    block->size += above->size;
    block->kept += above->kept;
    block->above = above->above;
    if (block->above != NULL)
        block->above->below = block;
    free(above);
}

static block_t *carve(block_t *block, int64_t size, int64_t alignment)
{
    int64_t gap = oriel_round_up(block->start, alignment) - block->start;
    if (gap > 0) {
        block = split(block, gap);
        enlist(block->below);
    }
    if (block->size > size)
        enlist(split(block, size));
    return block;
}

int64_t oriel_pool_limit(void)
{
    struct sysinfo machine;
    sysinfo(&machine);
    return (int64_t)((machine.totalram + machine.totalswap) * machine.mem_unit);
}

void *oriel_pool_alloc(int64_t size, int64_t alignment, const char **cause)
{
    /* UCX would answer an absurd size by writing every page of a POSIX segment. */
    if (oriel_max(size, alignment) > SMALLEST_SEGMENT &&
        oriel_max(size, alignment) > oriel_pool_limit()) {
        *cause = "that is more than this machine's memory and swap";
        return NULL;
    }
    size = oriel_round_up(oriel_max(size, 1), ORIEL_POOL_GRAIN);
    alignment = oriel_max(alignment, ORIEL_POOL_GRAIN);
    int64_t padded = size + alignment - ORIEL_POOL_GRAIN;
    void *base = NULL;
    pthread_mutex_lock(&pool.lock);
    block_t *block = find(padded);
    if (block != NULL)
        delist(block);
    else
        block = grow(padded, cause);
    if (block != NULL) {
        block = carve(block, size, alignment);
        oriel_table_put(&pool.live, (uint64_t)block->start, block);
        base = oriel_pointer(block->start);
    }
    pthread_mutex_unlock(&pool.lock);
    return base;
}

static void recycle(block_t *block)
{
    block->kept = block->size;
    if (block->above != NULL && block->above->is_free) {
        delist(block->above);
        absorb_above(block);
    }
    if (block->below != NULL && block->below->is_free) {
        block = block->below;
        delist(block);
        absorb_above(block);
    }
    bool is_surplus = pool.kept + block->kept > oriel_config.pool_keep;
    /* One small segment stays, so that a program's only window can come and go cheaply. */
    if (is_surplus && block->below == NULL && block->above == NULL &&
        (pool.segments > 1 || block->size > SMALLEST_SEGMENT)) {
        pool.segments--;
        oriel_segment_destroy(block->segment);
        free(block);
        return;
    }
    if (is_surplus && block->kept >= oriel_config.page &&
        oriel_segment_discard(block->start, block->size))
        block->kept = 0;
    enlist(block);
}

bool oriel_pool_free(void *base)
{
    pthread_mutex_lock(&pool.lock);
    block_t *block = oriel_table_take(&pool.live, (uint64_t)oriel_address(base));
    bool found = block != NULL;
    if (found)
        recycle(block);
    pthread_mutex_unlock(&pool.lock);
    return found;
}

void oriel_pool_settle(const void *base, int64_t size)
{
    /* Touching a huge window would take seconds and commit memory that a sparse one never uses. A
     * policy on the segment places its pages whoever touches them first. */
    enum { TOUCHED = 256 << 20 };
    int64_t start = oriel_address(base), end = start + size, page = oriel_config.page;
    unsigned cpu, node;
    if (size > TOUCHED && getcpu(&cpu, &node) == 0 && node < 64) {
        unsigned long nodes = 1UL << node;
        start = oriel_round_up(start, page);
        syscall(SYS_mbind, start, (end & -page) - start, MPOL_PREFERRED, &nodes, 65UL, 0U);
        return;
    }
    for (; start < end; start = (start & -page) + page)
        (void)*(const volatile char *)oriel_pointer(start);
}
