#include "api/expose.h"

#include "progress/engine.h"
#include "proto/select.h"
#include "shmem/checker.h"
#include "shmem/pool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

static bool has_gpu;

void oriel_expose_init(void)
{
    has_gpu = access("/dev/nvidiactl", F_OK) == 0 || access("/dev/kfd", F_OK) == 0 ||
              access("/dev/dri", F_OK) == 0;
}

bool oriel_is_host_memory(const void *address)
{
    char byte;
    struct iovec local = {&byte, 1}, remote = {(void *)address, 1};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == 1 || errno != EFAULT;
}

static oriel_status_t check(const void *base, int64_t size, oriel_status_t error)
{
    int64_t end;
    if (oriel_address(base) < 0 || __builtin_add_overflow(oriel_address(base), size, &end))
        return oriel_fail(ORIEL_ERR_SIZE, "%" PRId64 " bytes at %p leave the address space", size,
                          base);
    if (ORIEL_UNLIKELY(has_gpu) && base != NULL && size > 0 && !oriel_is_host_memory(base))
        return oriel_fail(error,
                          "the CPU cannot read the %" PRId64 " bytes at %p; a window must be host "
                          "memory, not a GPU buffer",
                          size, base);
    return ORIEL_OK;
}

oriel_status_t oriel_expose(oriel_dev_win_t *win, void *base, int64_t size)
{
    oriel_status_t status = win->flavor == ORIEL_CREATED ? check(base, size, ORIEL_ERR_BASE) : 0;
    if (status != ORIEL_OK)
        return status;
    win->control->memory = oriel_segment_place(base, size);
    win->exposure.memory.base = oriel_address(base);
    win->exposure.size = size;
    if (base != NULL)
        oriel_checker_written(base, size);
    return ORIEL_OK;
}

void *oriel_expose_allocation(oriel_dev_win_t *win)
{
    if (win->allocation == NULL || win->group->has_neighbours)
        return win->allocation;
    /* This needs no more memory than it gives back first. */
    win->allocation = oriel_must(
        oriel_pool_make_private(win->allocation, win->extent.size, win->hints.alignment));
    oriel_expose(win, win->allocation, win->extent.size);
    return win->allocation;
}

void oriel_expose_end(oriel_dev_win_t *win)
{
    oriel_table_clear(&win->empty_regions, NULL);
    if (win->exposure.regions != NULL)
        oriel_regions_destroy(win->exposure.regions);
}

/* A region of no bytes overlaps nothing and serves no access; it only has to be detachable. */
static ORIEL_OUT_OF_LINE bool count_empty(oriel_dev_win_t *win, const void *base, int change)
{
    uint64_t key = (uint64_t)oriel_address(base);
    oriel_engine_lock();
    int64_t count = oriel_address(oriel_table_take(&win->empty_regions, key)) + change;
    if (count > 0)
        oriel_table_put(&win->empty_regions, key, oriel_pointer(count));
    oriel_engine_unlock();
    return count >= 0;
}

oriel_status_t oriel_win_attach(oriel_dev_win_t *win, void *base, int64_t size)
{
    oriel_status_t status = check(base, size, ORIEL_ERR_RMA_ATTACH);
    if (status != ORIEL_OK)
        return status;
    if (ORIEL_UNLIKELY(size == 0)) {
        count_empty(win, base, 1);
        return ORIEL_OK;
    }
    oriel_checker_written(base, size);
    oriel_place_t place = oriel_segment_place(base, size);
    return oriel_regions_add(
        win->exposure.regions,
        (oriel_region_t){place.address, place.address + size, place.segment, 0});
}

oriel_status_t oriel_win_attach_nested(oriel_dev_win_t *win, void *base, int64_t size)
{
    return oriel_regions_nest(win->exposure.regions, oriel_address(base),
                              oriel_address(base) + size);
}

/* Taking the lock outlasts any record that is being applied. */
static ORIEL_OUT_OF_LINE void shut_out_origins(oriel_dev_win_t *win, int64_t start)
{
    oriel_engine_lock();
    for (int i = 0; i < ORIEL_FLUSHED_PROTOS; i++)
        if (oriel_flushed_protos[i]->detach != NULL)
            oriel_flushed_protos[i]->detach(
                &(oriel_wait_t){.call = "MPI_Win_detach", .subject = win}, win, start);
    oriel_engine_unlock();
}

oriel_status_t oriel_win_detach(oriel_dev_win_t *win, const void *base)
{
    int64_t start = oriel_regions_remove(win->exposure.regions, oriel_address(base));
    if (ORIEL_UNLIKELY(start == ORIEL_REGION_NOT_ATTACHED))
        return count_empty(win, base, -1)
                   ? ORIEL_OK
                   : oriel_fail(ORIEL_ERR_ARG, "no region is attached at %p", base);
    if (atomic_load(&win->exposure.is_served) && start != ORIEL_REGION_STAYS)
        shut_out_origins(win, start);
    return ORIEL_OK;
}
