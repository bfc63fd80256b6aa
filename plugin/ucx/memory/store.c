#include "memory/store.h"

#include "memory/huge.h"
#include "memory/numa.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void fill(oriel_segment_t *segment, const oriel_segment_t *values)
{
    oriel_release(&segment->address, oriel_peek(&values->address));
    oriel_release(&segment->size, oriel_peek(&values->size));
    oriel_release(&segment->offset, oriel_peek(&values->offset));
    oriel_release(&segment->file, oriel_peek(&values->file));
    oriel_release(&segment->kind, oriel_peek(&values->kind));
    oriel_release(&segment->id, oriel_peek(&values->id));
}

void oriel_store_publish(oriel_store_t *store, oriel_catalog_t *catalog)
{
    store->published = catalog;
    for (int i = 0; i < ORIEL_FILES; i++)
        catalog->files[i] = store->own.files[i];
    for (int i = 0; i < oriel_peek(&store->entries_used); i++)
        fill(&catalog->segments[i], &store->own.segments[i]);
}

static void make_file(oriel_store_t *store, int which)
{
    oriel_file_t *file = &store->own.files[which];
    if (which == ORIEL_HUGE_FILE) {
        const char *policy = oriel_huge_policy();
        if (policy != NULL)
            oriel_huge_file_create(policy, file);
    } else if (!oriel_file_create(file)) {
        oriel_poke(&store->trouble, errno == EMFILE || errno == ENFILE
                                        ? "no file descriptor is left; raise ulimit -n"
                                        : "the kernel refuses memfd_create");
    }
    if (store->published != NULL)
        store->published->files[which] = *file;
}

static bool have_file(oriel_store_t *store, int which)
{
    if (!store->has_tried[which] && !store->is_in_child) {
        int state;
        store->has_tried[which] = true;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state); /* the lock is held */
        make_file(store, which);
        pthread_setcancelstate(state, NULL);
    }
    return oriel_file_exists(&store->own.files[which]);
}

void oriel_store_make_files(oriel_store_t *store)
{
    for (int i = 0; i < ORIEL_FILES; i++)
        have_file(store, i);
}

/* The lowest offset at which a file has `size` bytes that no segment uses. */
static int64_t find_gap(const oriel_store_t *store, int file, int64_t size, int64_t alignment)
{
    int64_t start = 0;
    for (int i = 0; i < oriel_peek(&store->entries_used); i++) {
        const oriel_segment_t *other = &store->own.segments[i];
        int64_t low = oriel_peek(&other->offset), high = low + oriel_peek(&other->size);
        if (oriel_peek(&other->id) != 0 && oriel_peek(&other->file) == file && start < high &&
            low < start + size) {
            start = oriel_round_up(high, alignment);
            i = -1;
        }
    }
    return start;
}

/* Replaces the private memory of a new segment with a part of a file, if it can. */
static bool share(oriel_store_t *store, int which, int64_t alignment, oriel_segment_t *segment)
{
    if (!have_file(store, which))
        return false;
    const oriel_file_t *file = &store->own.files[which];
    int64_t size = oriel_peek(&segment->size), offset = find_gap(store, which, size, alignment);
    char *base = oriel_pointer(oriel_peek(&segment->address));
    if (!oriel_file_extend(file, offset + size) ||
        mmap(base, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, (int)file->fd,
             offset) != base) {
        if (which == ORIEL_PLAIN_FILE)
            oriel_poke(&store->trouble,
                       errno == EFBIG   ? "shared memory counts as a file; raise ulimit -f"
                       : errno == EBADF ? "the program closed the descriptor of its shared memory"
                                        : "the kernel refuses to map a memfd");
        return false;
    }
    oriel_poke(&segment->file, which);
    oriel_poke(&segment->offset, offset);
    oriel_numa_settle(base, size);
    return true;
}

oriel_segment_t *oriel_store_create(oriel_store_t *store, int64_t size, int kind,
                                    const char **cause)
{
    int index = 0;
    while (index < ORIEL_SEGMENTS_MAX && oriel_peek(&store->own.segments[index].id) != 0)
        index++;
    if (index == ORIEL_SEGMENTS_MAX) {
        *cause = "all 128 segments are in use";
        return NULL;
    }
    bool is_huge = (kind & ORIEL_KIND_HUGE) != 0;
    int64_t alignment = is_huge ? oriel_huge_size(getpagesize()) : getpagesize();
    /* Asking for private memory first gets the answer that malloc would, under every limit. */
    void *base = oriel_file_map(-1, 0, size, alignment);
    if (base == NULL) {
        *cause = "the system has no memory or address space left for this process";
        return NULL;
    }
    int slot = store->number * ORIEL_SEGMENTS_MAX + index;
    oriel_segment_t values = {
        ++store->serial * ORIEL_SLOTS + slot, oriel_address(base), size, 0, ORIEL_NO_FILE, kind};
    if (!is_huge || !share(store, ORIEL_HUGE_FILE, alignment, &values))
        share(store, ORIEL_PLAIN_FILE, alignment, &values);
    if (store->published != NULL)
        fill(&store->published->segments[index], &values);
    fill(&store->own.segments[index], &values);
    if (index == oriel_peek(&store->entries_used))
        oriel_release(&store->entries_used, index + 1);
    return &store->own.segments[index];
}

/* Pages go back through madvise, where the registration caches of UCX and the host see it. */
static bool discard(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                    int64_t size)
{
    if (oriel_peek(&segment->file) == ORIEL_NO_FILE)
        return madvise(oriel_pointer(address), (size_t)size, MADV_DONTNEED) == 0;
    if (store->is_in_child)
        return false; /* the pages are its parent's */
    if (madvise(oriel_pointer(address), (size_t)size, MADV_REMOVE) == 0)
        return true;
    /* The program may have locked the block that it freed. */
    return munlock(oriel_pointer(address), (size_t)size) == 0 &&
           madvise(oriel_pointer(address), (size_t)size, MADV_REMOVE) == 0;
}

bool oriel_store_discard(oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                         int64_t size)
{
    if (discard(store, segment, address, size))
        return true;
    oriel_poke(&store->has_stale_pages, true);
    return false;
}

void oriel_store_copy(const oriel_store_t *store, const oriel_segment_t *segment, int64_t address,
                      int64_t size, char *copy)
{
    int which = oriel_peek(&segment->file);
    int64_t offset = oriel_peek(&segment->offset) + address - oriel_peek(&segment->address);
    if (which == ORIEL_NO_FILE || !oriel_file_read(&store->own.files[which], offset, size, copy))
        memcpy(copy, oriel_pointer(address), (size_t)size);
}

void oriel_store_destroy(oriel_store_t *store, oriel_segment_t *segment)
{
    int64_t address = oriel_peek(&segment->address), size = oriel_peek(&segment->size);
    atomic_store(&segment->id, 0);
    if (store->published != NULL) {
        atomic_store(&store->published->segments[segment - store->own.segments].id, 0);
        atomic_fetch_add(&store->published->retired, 1);
    }
    /* The file would keep the pages, and show them to the next segment. */
    if (oriel_peek(&segment->file) != ORIEL_NO_FILE) {
        mprotect(oriel_pointer(address), (size_t)size, PROT_READ | PROT_WRITE);
        oriel_store_discard(store, segment, address, size);
    }
    munmap(oriel_pointer(address), (size_t)size);
}
