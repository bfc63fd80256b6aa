#include "memory/snapshot.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static bool needs_copy(const oriel_segment_t *segment)
{
    return oriel_peek(&segment->id) != 0 && oriel_peek(&segment->file) != ORIEL_NO_FILE &&
           (oriel_peek(&segment->kind) & ORIEL_KIND_INHERITED) == 0;
}

static void *copy_of(const oriel_store_t *store, const oriel_segment_t *segment)
{
    int64_t size = oriel_peek(&segment->size);
    char *copy = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    oriel_store_copy(store, segment, oriel_peek(&segment->address), size, copy);
    return copy;
}

void oriel_snapshot_take(oriel_store_t *store)
{
    int error = errno;
    pthread_mutex_lock(&store->lock);
    for (int i = 0; i < oriel_peek(&store->entries_used); i++) {
        const oriel_segment_t *segment = &store->own.segments[i];
        store->snapshots[i] = needs_copy(segment) ? copy_of(store, segment) : NULL;
    }
    errno = error;
}

void oriel_snapshot_drop(oriel_store_t *store)
{
    for (int i = 0; i < oriel_peek(&store->entries_used); i++)
        if (store->snapshots[i] != NULL)
            munmap(store->snapshots[i], (size_t)oriel_peek(&store->own.segments[i].size));
    pthread_mutex_unlock(&store->lock);
}

static void make_private(const oriel_store_t *store, oriel_segment_t *segment, void *copy)
{
    char *base = oriel_pointer(oriel_peek(&segment->address));
    int64_t size = oriel_peek(&segment->size), offset = oriel_peek(&segment->offset);
    if (copy == NULL ||
        mremap(copy, (size_t)size, (size_t)size, MREMAP_MAYMOVE | MREMAP_FIXED, base) != base) {
        /* There was no address space for a copy. A late one takes none, but races the parent. */
        if (mmap(base, (size_t)size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != base)
            return;
        oriel_file_read(&store->own.files[oriel_peek(&segment->file)], offset, size, base);
    }
    oriel_poke(&segment->file, ORIEL_NO_FILE);
}

void oriel_snapshot_adopt(oriel_store_t *store)
{
    for (int i = 0; i < oriel_peek(&store->entries_used); i++)
        if (needs_copy(&store->own.segments[i]))
            make_private(store, &store->own.segments[i], store->snapshots[i]);
    for (int i = 0; i < ORIEL_FILES; i++) {
        oriel_file_t *file = &store->own.files[i];
        if (oriel_file_is(file, (int)file->fd))
            close((int)file->fd);
        *file = (oriel_file_t){0};
    }
    store->published = NULL;
    store->is_in_child = true;
    pthread_mutex_unlock(&store->lock);
}
