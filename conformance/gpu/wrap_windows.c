/* Moves created windows and attached regions to CUDA memory, under programs that know nothing of
 * it.
 *
 * MPI is given a mirror of the program's memory. The two exchange their changes at the calls where
 * the separate memory model (MPI-5.0 12.7) reconciles a window's private and public copies. So a
 * portable program sees what it would see with the window in its own memory. */
#include "loan.h"
#include "placement.h"
#include "wrap.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Longer memory belongs to a call that is meant to be refused. */
enum { MAX_REGION_BYTES = 1 << 30 };

typedef struct region {
    struct region *next;
    mirror_t mirror;
    MPI_Win win;    /* the first that it was given to, or MPI_WIN_NULL */
    bool is_placed; /* it lasts until placement_end, and not just while its window has it */
} region_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static region_t *regions;
static uint64_t regions_made;
static const char *latest_memory;

WRAP(int, MPI_Init_thread, int *argc, char ***argv, int level, int *provided)
{
    gpu_load();
    CU(cuInit(0));
    int code = REAL(MPI_Init_thread)(argc, argv, level, provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    gpu_use_device(world_rank);
    return code;
}

/* Adds the kind of memory to the message of a check that fails. */
WRAP(void, check_window, const char *kind)
{
    static char name[80];
    if (kind != NULL && latest_memory != NULL) {
        snprintf(name, sizeof name, "%s, moved to %s memory", kind, latest_memory);
        kind = name;
    }
    REAL(check_window)(kind);
}

static bool holds(const unsigned char *start, size_t bytes, const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)start < bytes;
}

/* This and the next two need the lock. */
static region_t *region_at(const void *original)
{
    region_t *region = regions;
    while (region != NULL && !holds(region->mirror.original, region->mirror.bytes, original))
        region = region->next;
    return region;
}

static region_t *region_add(void *original, size_t bytes, gpu_memory_t memory)
{
    region_t *region = allocate(sizeof *region);
    *region = (region_t){regions, mirror_make(original, bytes, memory, false), MPI_WIN_NULL, false};
    return regions = region;
}

static void region_remove(region_t *region)
{
    region_t **link = &regions;
    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    mirror_fetch(&region->mirror);
    mirror_free(&region->mirror);
    free(region);
}

static gpu_memory_t memory_of(window_kind_t kind)
{
    switch (kind) {
    case WINDOW_CREATE_ALLOC_MEM:
    case WINDOW_DYNAMIC_ALLOC_MEM:
        return GPU_POOLED;
    case WINDOW_CREATE_STATIC:
    case WINDOW_DYNAMIC_STATIC:
        return GPU_MANAGED;
    case WINDOW_CREATE_STACK:
    case WINDOW_DYNAMIC_STACK:
        return GPU_PINNED;
    case WINDOW_CREATE_MIXED:
    case WINDOW_DYNAMIC_MIXED:
        return world_rank % 2 == 0 ? GPU_DEVICE : GPU_HOST;
    default:
        return GPU_DEVICE;
    }
}

WRAP(void, placement_begin, void *memory, size_t bytes, window_kind_t kind)
{
    latest_memory = gpu_memory_name(memory_of(kind));
    pthread_mutex_lock(&lock);
    if (bytes > 0)
        region_add(memory, bytes, memory_of(kind))->is_placed = true;
    pthread_mutex_unlock(&lock);
}

WRAP(void, placement_end, void *memory)
{
    latest_memory = NULL;
    pthread_mutex_lock(&lock);
    region_t *region = region_at(memory);
    if (region != NULL)
        region_remove(region);
    pthread_mutex_unlock(&lock);
}

void window_exchange(MPI_Win win)
{
    pthread_mutex_lock(&lock);
    for (region_t *region = regions; region != NULL; region = region->next) {
        if (region->win == win)
            mirror_exchange(&region->mirror);
    }
    pthread_mutex_unlock(&lock);
}

WRAP(void, placement_refresh, const window_t *w)
{
    window_exchange(w->win);
}

/* Where MPI finds the byte that the program has at `original`. */
static void *place_of(const void *original)
{
    pthread_mutex_lock(&lock);
    const region_t *region = region_at(original);
    if (region != NULL)
        original = region->mirror.placed + ((unsigned char *)original - region->mirror.original);
    pthread_mutex_unlock(&lock);
    return (void *)original;
}

static void *original_of(void *placed)
{
    pthread_mutex_lock(&lock);
    const region_t *region = regions;
    while (region != NULL && !holds(region->mirror.placed, region->mirror.bytes, placed))
        region = region->next;
    if (region != NULL)
        placed = region->mirror.original + ((unsigned char *)placed - region->mirror.placed);
    pthread_mutex_unlock(&lock);
    return placed;
}

/* Comes before memory is given to a window. Returns its region, if it has or can get one. */
static region_t *offer(void *base, MPI_Aint bytes)
{
    if (base == NULL || bytes <= 0 || bytes > MAX_REGION_BYTES)
        return NULL;
    pthread_mutex_lock(&lock);
    region_t *region = region_at(base);
    if (region != NULL)
        mirror_exchange(&region->mirror);
    else if (region_at((char *)base + bytes - 1) == NULL)
        region = region_add(base, bytes, mirror_memory_for(regions_made++));
    pthread_mutex_unlock(&lock);
    return region;
}

/* Comes afterwards, with MPI_WIN_NULL if the window did not take it. */
static void conclude_offer(region_t *region, MPI_Win win)
{
    pthread_mutex_lock(&lock);
    if (region != NULL && region->win == MPI_WIN_NULL) {
        region->win = win;
        if (win == MPI_WIN_NULL && !region->is_placed)
            region_remove(region);
    }
    pthread_mutex_unlock(&lock);
}

WRAP(int, MPI_Win_create, void *base, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm,
     MPI_Win *win)
{
    region_t *region = offer(base, bytes);
    int code = REAL(MPI_Win_create)(place_of(base), bytes, unit, info, comm, win);
    conclude_offer(region, code == MPI_SUCCESS ? *win : MPI_WIN_NULL);
    return code;
}

WRAP(int, MPI_Win_attach, MPI_Win win, void *base, MPI_Aint bytes)
{
    region_t *region = offer(base, bytes);
    int code = REAL(MPI_Win_attach)(win, place_of(base), bytes);
    conclude_offer(region, code == MPI_SUCCESS ? win : MPI_WIN_NULL);
    return code;
}

WRAP(int, MPI_Win_detach, MPI_Win win, const void *base)
{
    int code = REAL(MPI_Win_detach)(win, place_of(base));
    pthread_mutex_lock(&lock);
    region_t *region = code == MPI_SUCCESS ? region_at(base) : NULL;
    if (region != NULL && !region->is_placed && region->mirror.original == base)
        region_remove(region);
    else if (region != NULL)
        mirror_exchange(&region->mirror);
    pthread_mutex_unlock(&lock);
    return code;
}

WRAP(int, MPI_Win_free, MPI_Win *handle)
{
    MPI_Win win = handle != NULL ? *handle : MPI_WIN_NULL;
    uint64_t mark = loans_mark();
    int code = REAL(MPI_Win_free)(handle);
    if (code != MPI_SUCCESS)
        return code;
    loans_end_on(win, LOANS_ANY_RANK, mark);
    pthread_mutex_lock(&lock);
    for (region_t *region = regions, *next; region != NULL; region = next) {
        next = region->next;
        if (region->win == win && region->is_placed) {
            mirror_fetch(&region->mirror);
            region->win = MPI_WIN_NULL;
        } else if (region->win == win) {
            region_remove(region);
        }
    }
    pthread_mutex_unlock(&lock);
    return code;
}

WRAP(int, MPI_Get_address, const void *location, MPI_Aint *address)
{
    return REAL(MPI_Get_address)(place_of(location), address);
}

WRAP(int, MPI_Win_get_attr, MPI_Win win, int key, void *value, int *is_found)
{
    int code = REAL(MPI_Win_get_attr)(win, key, value, is_found);
    if (code == MPI_SUCCESS && key == MPI_WIN_BASE && *is_found)
        *(void **)value = original_of(*(void **)value);
    return code;
}

WRAP(int, MPI_Win_shared_query, MPI_Win win, int rank, MPI_Aint *bytes, int *unit, void *base)
{
    int code = REAL(MPI_Win_shared_query)(win, rank, bytes, unit, base);
    if (code == MPI_SUCCESS)
        *(void **)base = original_of(*(void **)base);
    return code;
}
