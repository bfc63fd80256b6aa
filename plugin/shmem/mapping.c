#include "shmem/mapping.h"

#include "shmem/huge.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct view {
    char *base;
    int64_t size;
    _Atomic(oriel_segment_id_t) refused; /* the last segment that could not be mapped */
} view_t;

typedef struct neighbour {
    oriel_mappings_t mappings;
    pthread_mutex_t lock;
    oriel_segment_table_t *table;
    int64_t first_size, pid;
    int fds[ORIEL_STORES * ORIEL_FILES]; /* those passed over its socket, or -1 */
    _Atomic(uint64_t) retired;           /* as of the last sweep */
    _Atomic(const char *) trouble;
    view_t views[ORIEL_SLOTS];
} neighbour_t;

static const char no_descriptor[] = "no file descriptor is left; raise ulimit -n";

static neighbour_t *neighbour_of(oriel_mappings_t *mappings)
{
    return (neighbour_t *)mappings;
}

static const oriel_segment_t *entry(const neighbour_t *neighbour, size_t slot)
{
    return &neighbour->table->catalogs[slot / ORIEL_SEGMENTS_MAX]
                .segments[slot % ORIEL_SEGMENTS_MAX];
}

/* `passed` is the descriptor that the neighbour sent for this file, or -1. */
static void *map(const neighbour_t *neighbour, const oriel_file_t *file, int passed, int64_t offset,
                 int64_t size, int64_t alignment, const char **cause)
{
    bool is_passed = passed >= 0 && oriel_file_is(file, passed);
    int fd = is_passed ? passed : oriel_file_open(file, neighbour->pid);
    if (fd < 0) {
        *cause = errno == EMFILE || errno == ENFILE ? no_descriptor : "/proc does not show it";
        return NULL;
    }
    void *base = oriel_file_map(fd, offset, size, alignment);
    if (!is_passed)
        close(fd);
    if (base == NULL)
        *cause = "this process has no address space left for it";
    return base;
}

oriel_mappings_t *oriel_mappings_open(const oriel_shm_handle_t *shm_handle, void (*wait)(void *),
                                      void *context, const char **cause)
{
    if (!oriel_file_exists(&shm_handle->file)) {
        *cause = "its memory is private";
        return NULL;
    }
    neighbour_t *neighbour = calloc(1, sizeof *neighbour);
    if (neighbour == NULL) {
        *cause = "this process has no memory left";
        return NULL;
    }
    pthread_mutex_init(&neighbour->lock, NULL);
    neighbour->pid = shm_handle->pid;
    neighbour->first_size = shm_handle->pages * oriel_shmem_config.page;
    for (int i = 0; i < ORIEL_STORES * ORIEL_FILES; i++)
        neighbour->fds[i] = -1;
    const char *why = NULL;
    neighbour->table = map(neighbour, &shm_handle->file, -1, 0, neighbour->first_size, 1, &why);
    if (neighbour->table == NULL && wait != NULL &&
        (why = oriel_fd_passing_fetch(shm_handle, wait, context, neighbour->fds)) == NULL)
        neighbour->table = map(neighbour, &shm_handle->file, neighbour->fds[ORIEL_PLAIN_FILE], 0,
                               neighbour->first_size, 1, &why);
    if (neighbour->table != NULL)
        return &neighbour->mappings;
    *cause = why;
    oriel_mappings_close(&neighbour->mappings);
    return NULL;
}

static void unmap(neighbour_t *neighbour, size_t slot)
{
    if (atomic_exchange(&neighbour->mappings.slots[slot].id, 0) != 0)
        munmap(neighbour->views[slot].base, (size_t)neighbour->views[slot].size);
}

void oriel_mappings_close(oriel_mappings_t *mappings)
{
    neighbour_t *neighbour = neighbour_of(mappings);
    for (size_t slot = 0; slot < ORIEL_SLOTS; slot++)
        unmap(neighbour, slot);
    for (int i = 0; i < ORIEL_STORES * ORIEL_FILES; i++)
        if (neighbour->fds[i] >= 0)
            close(neighbour->fds[i]);
    if (neighbour->table != NULL)
        munmap(neighbour->table, (size_t)neighbour->first_size);
    pthread_mutex_destroy(&neighbour->lock);
    free(neighbour);
}

void *oriel_mappings_header(oriel_mappings_t *mappings)
{
    return (char *)neighbour_of(mappings)->table + oriel_segment_table_size();
}

const char *oriel_mappings_trouble(oriel_mappings_t *mappings)
{
    return oriel_load_relaxed(&neighbour_of(mappings)->trouble);
}

void oriel_mappings_sweep(oriel_mappings_t *mappings)
{
    neighbour_t *neighbour = neighbour_of(mappings);
    uint64_t retired = 0;
    for (int i = 0; i < ORIEL_STORES; i++)
        retired += oriel_load_acquire(&neighbour->table->catalogs[i].retired);
    if (retired == oriel_load_relaxed(&neighbour->retired))
        return;
    pthread_mutex_lock(&neighbour->lock);
    oriel_store_relaxed(&neighbour->retired, retired);
    for (size_t slot = 0; slot < ORIEL_SLOTS; slot++) {
        oriel_segment_id_t id = oriel_load_relaxed(&mappings->slots[slot].id);
        if (id != 0 && id != oriel_load_acquire(&entry(neighbour, slot)->id))
            unmap(neighbour, slot);
    }
    pthread_mutex_unlock(&neighbour->lock);
}

static void map_segment(neighbour_t *neighbour, oriel_segment_id_t id)
{
    size_t slot = id % ORIEL_SLOTS, store = slot / ORIEL_SEGMENTS_MAX;
    const oriel_segment_t *segment = entry(neighbour, slot);
    /* A program may free a window's memory before the window. */
    if (oriel_load_acquire(&segment->id) != id)
        return;
    int64_t address = oriel_load_acquire(&segment->address),
            size = oriel_load_acquire(&segment->size);
    int64_t offset = oriel_load_acquire(&segment->offset);
    int file = oriel_load_acquire(&segment->file), kind = oriel_load_acquire(&segment->kind);
    if (oriel_load_relaxed(&segment->id) != id || file < 0 || file >= ORIEL_FILES)
        return;
    unmap(neighbour, slot);
    const char *cause = NULL;
    view_t *view = &neighbour->views[slot];
    view->size = size;
    view->base =
        map(neighbour, &neighbour->table->catalogs[store].files[file],
            neighbour->fds[store * ORIEL_FILES + file], offset, size,
            kind & ORIEL_SEGMENT_HUGE ? oriel_huge_size(oriel_shmem_config.page) : 1, &cause);
    if (view->base == NULL) {
        oriel_store_relaxed(&view->refused, id);
        oriel_store_relaxed(&neighbour->trouble, cause);
        return;
    }
    oriel_store_relaxed(&neighbour->mappings.slots[slot].shift,
                        oriel_address(view->base) - address);
    oriel_store_release(&neighbour->mappings.slots[slot].id, id);
}

void *oriel_mappings_reach_first(oriel_mappings_t *mappings, oriel_place_t place)
{
    neighbour_t *neighbour = neighbour_of(mappings);
    const oriel_mapping_t *slot = &mappings->slots[place.segment % ORIEL_SLOTS];
    const view_t *view = &neighbour->views[place.segment % ORIEL_SLOTS];
    if (oriel_load_relaxed(&view->refused) == place.segment)
        return NULL;
    oriel_mappings_sweep(mappings);
    pthread_mutex_lock(&neighbour->lock);
    if (oriel_load_relaxed(&slot->id) != place.segment &&
        oriel_load_relaxed(&view->refused) != place.segment)
        map_segment(neighbour, place.segment);
    void *local = oriel_load_relaxed(&slot->id) == place.segment
                      ? oriel_pointer(place.address + oriel_load_relaxed(&slot->shift))
                      : NULL;
    pthread_mutex_unlock(&neighbour->lock);
    return local;
}
