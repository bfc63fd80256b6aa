#include "mirror.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Stores go to the mirror in whole cells, or an array of small numbers would take a copy each. */
enum { GUARD = 64, GUARD_SEED = 78, CELL_BYTES = 8, PAGE = 4096, SIZE_CLASSES = 48 };

typedef struct spare {
    struct spare *next;
    unsigned char *block;
} spare_t;

static spare_t *spares[GPU_MEMORIES][SIZE_CLASSES];
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t lead_of(const mirror_t *mirror)
{
    return GUARD + (uintptr_t)mirror->original % GUARD;
}

static size_t total_of(const mirror_t *mirror)
{
    return lead_of(mirror) + mirror->bytes + GUARD;
}

static int size_class_of(const mirror_t *mirror)
{
    return 64 - __builtin_clzll(total_of(mirror) - 1);
}

static unsigned char *take_block(const mirror_t *mirror)
{
    if (!mirror->is_recycled)
        return gpu_allocate(mirror->memory, total_of(mirror));
    int class = size_class_of(mirror);
    pthread_mutex_lock(&spares_lock);
    spare_t *spare = spares[mirror->memory][class];
    if (spare != NULL)
        spares[mirror->memory][class] = spare->next;
    pthread_mutex_unlock(&spares_lock);
    unsigned char *block =
        spare != NULL ? spare->block : gpu_allocate(mirror->memory, (size_t)1 << class);
    free(spare);
    return block;
}

static void keep_block(const mirror_t *mirror)
{
    spare_t *spare = allocate(sizeof *spare),
            **list = &spares[mirror->memory][size_class_of(mirror)];
    pthread_mutex_lock(&spares_lock);
    *spare = (spare_t){*list, mirror->block};
    *list = spare;
    pthread_mutex_unlock(&spares_lock);
}

mirror_t mirror_make(const void *original, size_t bytes, gpu_memory_t memory, bool is_recycled)
{
    mirror_t mirror = {.original = (unsigned char *)original,
                       .bytes = bytes,
                       .memory = memory,
                       .is_recycled = is_recycled};
    size_t lead = lead_of(&mirror), total = total_of(&mirror);
    mirror.block = take_block(&mirror);
    mirror.placed = mirror.block + lead;
    mirror.agreed = allocate(2 * total);
    mirror.scratch = mirror.agreed + total;
    fill_pattern(mirror.agreed, lead, GUARD_SEED);
    memcpy(mirror.agreed + lead, original, bytes);
    fill_pattern(mirror.agreed + lead + bytes, GUARD, GUARD_SEED);
    gpu_copy(mirror.block, mirror.agreed, total);
    return mirror;
}

void mirror_free(mirror_t *mirror)
{
    overwrite(mirror->scratch, total_of(mirror));
    gpu_copy(mirror->block, mirror->scratch, total_of(mirror));
    if (mirror->is_recycled)
        keep_block(mirror);
    else
        gpu_free(mirror->memory, mirror->block);
    free(mirror->agreed);
}

/* Returns what the mirror holds now. A check that holds is not made, or no rule would be skipped.
 */
static const unsigned char *read_back(mirror_t *mirror)
{
    size_t lead = lead_of(mirror), end = lead + mirror->bytes;
    gpu_copy(mirror->scratch, mirror->block, total_of(mirror));
    if (memcmp(mirror->scratch, mirror->agreed, lead) != 0 ||
        memcmp(mirror->scratch + end, mirror->agreed + end, GUARD) != 0)
        CHECK(!"the bytes around CUDA memory are unchanged");
    return mirror->scratch + lead;
}

void mirror_check_unchanged(mirror_t *mirror)
{
    if (memcmp(read_back(mirror), mirror->agreed + lead_of(mirror), mirror->bytes) != 0)
        CHECK(!"an origin buffer in CUDA memory is unchanged");
}

static size_t piece_at(size_t at, size_t most, size_t end)
{
    return end - at < most ? end - at : most;
}

void mirror_fetch(mirror_t *mirror)
{
    const unsigned char *now = read_back(mirror);
    unsigned char *agreed = mirror->agreed + lead_of(mirror), *original = mirror->original;
    for (size_t page = 0; page < mirror->bytes; page += PAGE) {
        size_t length = piece_at(page, PAGE, mirror->bytes);
        if (memcmp(now + page, agreed + page, length) == 0)
            continue;
        if (memcmp(original + page, agreed + page, length) == 0) {
            memcpy(original + page, now + page, length);
        } else {
            for (size_t at = page; at < page + length; at++) {
                if (now[at] != agreed[at] && original[at] == agreed[at])
                    original[at] = now[at];
            }
        }
        memcpy(agreed + page, now + page, length);
    }
}

static bool cell_has_changed(const mirror_t *mirror, const unsigned char *agreed, size_t at)
{
    if (mirror->bytes - at >= CELL_BYTES)
        return memcmp(mirror->original + at, agreed + at, CELL_BYTES) != 0;
    return memcmp(mirror->original + at, agreed + at, mirror->bytes - at) != 0;
}

/* Cells that the program has not changed are not written, for an origin may be writing them. */
static void send_stores(mirror_t *mirror)
{
    unsigned char *agreed = mirror->agreed + lead_of(mirror);
    if (memcmp(mirror->original, agreed, mirror->bytes) == 0)
        return;
    for (size_t at = 0; at < mirror->bytes; at += CELL_BYTES) {
        size_t start = at;
        while (at < mirror->bytes && cell_has_changed(mirror, agreed, at))
            at += piece_at(at, CELL_BYTES, mirror->bytes);
        if (at > start) {
            memcpy(agreed + start, mirror->original + start, at - start);
            gpu_start_copy(mirror->placed + start, agreed + start, at - start);
        }
    }
    gpu_wait();
}

void mirror_exchange(mirror_t *mirror)
{
    mirror_fetch(mirror);
    send_stores(mirror);
}

gpu_memory_t mirror_memory_for(uint64_t number)
{
    static const gpu_memory_t memories[] = {GPU_DEVICE, GPU_DEVICE, GPU_DEVICE,  GPU_DEVICE,
                                            GPU_HOST,   GPU_POOLED, GPU_MANAGED, GPU_PINNED};
    uint64_t bits = (number + 1000003 * (uint64_t)world_rank) * UINT64_C(0x9e3779b97f4a7c15);
    return memories[(bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 61];
}
