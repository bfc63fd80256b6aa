#include "memory/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ACCESS = PROT_READ | PROT_WRITE, SPARSE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static bool needs_copy(const oriel_segment_t *segment)
{
    return oriel_peek(&segment->id) != 0 && oriel_peek(&segment->file) != ORIEL_NO_FILE &&
           (oriel_peek(&segment->kind) & ORIEL_KIND_INHERITED) == 0;
}

static void *copy_of(const oriel_store_t *store, const oriel_segment_t *segment)
{
    int64_t size = oriel_peek(&segment->size);
    char *copy = mmap(NULL, (size_t)size, ACCESS, SPARSE, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    oriel_store_copy(store, segment, oriel_peek(&segment->address), size, copy);
    return copy;
}

void oriel_snapshot_take(oriel_store_t *store)
{
    int error = errno;
    pthread_mutex_lock(&store->lock);
    store->hold[0] = store->hold[1] = -1;
    for (int i = 0; i < oriel_peek(&store->entries_used); i++) {
        const oriel_segment_t *segment = &store->own.segments[i];
        store->snapshots[i] = needs_copy(segment) ? copy_of(store, segment) : NULL;
        /* Without address space for a copy, the child makes its own while the parent waits. */
        if (needs_copy(segment) && store->snapshots[i] == NULL && store->hold[0] < 0 &&
            pipe2(store->hold, O_CLOEXEC) != 0)
            store->hold[0] = store->hold[1] = -1;
    }
    errno = error;
}

static void await_child(const oriel_store_t *store)
{
    char byte;
    int error = errno, state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    close(store->hold[1]);
    while (read(store->hold[0], &byte, 1) < 0 && errno == EINTR)
        continue;
    close(store->hold[0]);
    pthread_setcancelstate(state, NULL);
    errno = error;
}

void oriel_snapshot_drop(oriel_store_t *store)
{
    for (int i = 0; i < oriel_peek(&store->entries_used); i++)
        if (store->snapshots[i] != NULL)
            munmap(store->snapshots[i], (size_t)oriel_peek(&store->own.segments[i].size));
    if (store->hold[0] >= 0)
        await_child(store);
    pthread_mutex_unlock(&store->lock);
}

/* These calls bypass the C library, where UCX may have hooked them: its hooks take locks that a
 * thread of the parent may have held, and its mremap loses the new address. */
static void make_private(const oriel_store_t *store, oriel_segment_t *segment, void *copy)
{
    int64_t base = oriel_peek(&segment->address), size = oriel_peek(&segment->size);
    if (copy == NULL || syscall(SYS_mremap, copy, size, size, (long)(MREMAP_MAYMOVE | MREMAP_FIXED),
                                base) != base) {
        if (syscall(SYS_mmap, base, size, (long)ACCESS, (long)(SPARSE | MAP_FIXED), -1L, 0L) !=
            base)
            return;
        oriel_file_read(&store->own.files[oriel_peek(&segment->file)], oriel_peek(&segment->offset),
                        size, oriel_pointer(base));
    }
    oriel_poke(&segment->file, ORIEL_NO_FILE);
}

void oriel_snapshot_adopt(oriel_store_t *store)
{
    for (int i = 0; i < oriel_peek(&store->entries_used); i++)
        if (needs_copy(&store->own.segments[i]))
            make_private(store, &store->own.segments[i], store->snapshots[i]);
    for (int i = 0; i < 2 && store->hold[0] >= 0; i++)
        close(store->hold[i]);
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
