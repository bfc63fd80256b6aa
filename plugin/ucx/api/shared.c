#include "api/shared.h"

#include "api/expose.h"
#include "shmem/numa.h"
#include "shmem/pool.h"
#include "win/target.h"
#include "wireup/collective.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Returns the size of the whole, or -1 if that overflows. */
static int64_t lay_out(oriel_dev_win_t *win)
{
    int64_t gap = win->hints.noncontiguous ? oriel_max(win->hints.alignment, oriel_config.page) : 1;
    int64_t total = 0;
    win->shared.offsets = oriel_must(calloc((size_t)win->size, sizeof(int64_t)));
    for (int rank = 0; rank < win->size; rank++) {
        win->shared.offsets[rank] = total;
        if (__builtin_add_overflow(total, oriel_win_extent(win, rank).size, &total) ||
            total > INT64_MAX / 2 - gap)
            return -1;
        total = oriel_round_up(total, gap);
    }
    return total;
}

/* Tells all ranks of an errno, and returns the first that is not 0, and whose it is. */
static int first_error(oriel_wait_t *wait, const oriel_comm_t *comm, int mine, int *rank)
{
    int error = 0, *errors = oriel_allgather(wait, comm, &mine, sizeof mine);
    for (int i = 0; i < comm->size && error == 0; i++)
        error = errors[ *rank = i];
    free(errors);
    return error;
}

static bool share_by_pool(oriel_wait_t *wait, const oriel_comm_t *comm, oriel_dev_win_t *win,
                          int64_t total)
{
    const char *cause;
    int rank;
    int64_t alignment = win->hints.noncontiguous ? oriel_config.page : win->hints.alignment;
    if (win->rank == 0)
        win->allocation = oriel_pool_alloc(total, alignment, ORIEL_OWNER_SHARED, &cause);
    oriel_place_t mine = oriel_segment_place(win->allocation, total);
    oriel_place_t *places = oriel_allgather(wait, comm, &mine, sizeof mine);
    oriel_engine_lock();
    const oriel_process_t *owner = oriel_group_member(win->group, 0);
    oriel_engine_unlock();
    win->shared.base = oriel_process_reach(owner, places[0]);
    free(places);
    if (first_error(wait, comm, win->shared.base == NULL, &rank) == 0)
        return true;
    oriel_pool_free(win->allocation, ORIEL_OWNER_SHARED);
    win->allocation = win->shared.base = NULL;
    return false;
}

/* Maps `fd` at an aligned address, by trimming a larger reservation. Returns an errno. */
static int map_aligned(int fd, int64_t size, int64_t alignment, oriel_shared_memory_t *shared)
{
    char *room =
        mmap(NULL, (size_t)(size + alignment), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return errno;
    char *base = oriel_pointer(oriel_round_up(oriel_address(room), alignment));
    if (base > room)
        munmap(room, (size_t)(base - room));
    munmap(base + size, (size_t)(room + alignment - base));
    shared->base = base;
    shared->posix_size = size;
    void *mapped = mmap(base, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0);
    return mapped == MAP_FAILED ? errno : 0;
}

static int open_posix(oriel_dev_win_t *win, const char *name, int64_t size)
{
    struct rlimit longest_file;
    if (getrlimit(RLIMIT_FSIZE, &longest_file) == 0 && (rlim_t)size > longest_file.rlim_cur)
        return EFBIG; /* rather than SIGXFSZ */
    int fd = shm_open(name, win->rank == 0 ? O_RDWR | O_CREAT | O_EXCL : O_RDWR, 0600);
    if (fd < 0)
        return errno;
    int error = win->rank == 0 && ftruncate(fd, size) != 0 ? errno : 0;
    /* Each rank claims its own pages now: a full /dev/shm would otherwise show as SIGBUS. */
    if (error == 0 && win->extent.size > 0)
        error = posix_fallocate(fd, win->shared.offsets[win->rank], win->extent.size);
    if (error == 0)
        error =
            map_aligned(fd, size, oriel_max(win->hints.alignment, oriel_config.page), &win->shared);
    close(fd);
    return error;
}

static oriel_status_t share_by_posix(oriel_wait_t *wait, const oriel_comm_t *comm,
                                     oriel_dev_win_t *win, int64_t total)
{
    char name[32];
    snprintf(name, sizeof name, "/oriel-%016" PRIx64, win->id);
    int64_t size = oriel_round_up(total, oriel_config.page);
    int rank = 0, error = 0;
    if (win->rank == 0)
        error = total > oriel_pool_limit() ? ENOMEM : open_posix(win, name, size);
    error = first_error(wait, comm, error, &rank);
    if (error == 0)
        error = first_error(wait, comm, win->rank == 0 ? 0 : open_posix(win, name, size), &rank);
    if (win->rank == 0)
        shm_unlink(name);
    if (error == ENOENT)
        return oriel_fail(ORIEL_ERR_RMA_SHARED, "ranks 0 and %d share no memory", rank);
    if (error != 0)
        return oriel_fail(ORIEL_ERR_NO_MEM, "rank %d cannot map %" PRId64 " shared bytes: %s", rank,
                          total, strerror(error));
    return ORIEL_OK;
}

/* An empty part has an address only among contiguous ones, where it locates the next. */
static void *part_of(const oriel_dev_win_t *win, int rank)
{
    if (win->hints.noncontiguous && oriel_win_extent(win, rank).size == 0)
        return NULL;
    return oriel_pointer(oriel_address(win->shared.base) + win->shared.offsets[rank]);
}

oriel_status_t oriel_shared_create(oriel_wait_t *wait, const oriel_comm_t *comm,
                                   oriel_dev_win_t *win, void **base)
{
    int64_t total = lay_out(win);
    if (total < 0)
        return oriel_fail(ORIEL_ERR_NO_MEM, "the ranks' sizes add up to more than any memory");
    /* A segment is mapped at a different address in each process, aligned only to a page. */
    if (total > 0 &&
        (win->hints.alignment > oriel_config.page || !share_by_pool(wait, comm, win, total))) {
        oriel_status_t status = share_by_posix(wait, comm, win, total);
        if (status != ORIEL_OK)
            return status;
    }
    *base = part_of(win, win->rank);
    oriel_numa_place(*base, win->extent.size);
    return oriel_expose(win, *base, win->extent.size);
}

void oriel_shared_destroy(oriel_dev_win_t *win)
{
    if (win->shared.posix_size > 0)
        munmap(win->shared.base, (size_t)win->shared.posix_size);
    if (win->flavor == ORIEL_SHARED)
        oriel_pool_free(win->allocation, ORIEL_OWNER_SHARED);
    free(win->shared.offsets);
}

static oriel_extent_t extent_of(oriel_dev_win_t *win, int rank)
{
    if (win->is_uniform || win->infos != NULL)
        return oriel_win_extent(win, rank);
    const oriel_target_t *target = oriel_target_make(win, rank);
    return (oriel_extent_t){target->size, target->view.unit};
}

static void *base_of(oriel_dev_win_t *win, int rank)
{
    if (win->flavor == ORIEL_SHARED)
        return part_of(win, rank);
    if (!oriel_group_is_neighbour(win->group, rank))
        return NULL;
    oriel_target_t *target = oriel_target_make(win, rank);
    if (target->view.size == 0)
        return NULL;
    return oriel_pointer(target->view.base);
}

/* The lowest rank on this node that has memory, or else the lowest on this node. */
static int first_with_memory(oriel_dev_win_t *win)
{
    int lowest = -1;
    for (int rank = 0; rank < win->size; rank++) {
        if (!oriel_group_is_neighbour(win->group, rank))
            continue;
        if (extent_of(win, rank).size > 0)
            return rank;
        lowest = lowest < 0 ? rank : lowest;
    }
    return lowest;
}

oriel_status_t oriel_win_shared_query(oriel_dev_win_t *win, int rank, int64_t *size,
                                      int64_t *disp_unit, void **base)
{
    rank = rank < 0 ? first_with_memory(win) : rank;
    oriel_extent_t extent = extent_of(win, rank);
    *base = base_of(win, rank);
    *size = *base == NULL ? 0 : extent.size;
    *disp_unit = extent.unit;
    return ORIEL_OK;
}
