#include "api/expose.h"

#include "progress/engine.h"
#include "proto/gpu.h"
#include "proto/select.h"
#include "shmem/checker.h"
#include "shmem/pool.h"

#include <inttypes.h>
#include <stdlib.h>

/* A window from MPI_BOTTOM may hold any memory. */
static ORIEL_OUT_OF_LINE oriel_status_t look_for_gpu(oriel_dev_win_t *win, int64_t size,
                                                     oriel_place_t *place)
{
    oriel_gpu_block_t first = {0};
    if (size == 0 || place->segment != 0 || oriel_load_relaxed(&win->is_host_only) ||
        !oriel_gpu_look())
        return ORIEL_OK;
    if (place->address != 0 && !oriel_gpu_locate(place->address, &first))
        return oriel_fail(win->flavor == ORIEL_DYNAMIC ? ORIEL_ERR_RMA_ATTACH : ORIEL_ERR_OTHER,
                          "the %" PRId64 " bytes at %#" PRIx64 " cannot be exposed: %s", size,
                          place->address, oriel_gpu_failure());
    if (first.end != 0 || (place->address == 0 && oriel_gpu_kinds() != NULL)) {
        place->segment = ORIEL_SEGMENT_GPU;
        oriel_store_release(&win->exposure.has_gpu, true);
        oriel_store_relaxed(&win->control->has_gpu_regions, win->flavor == ORIEL_DYNAMIC);
    }
    return ORIEL_OK;
}

ORIEL_INLINE oriel_status_t find_place(oriel_dev_win_t *win, void *base, int64_t size,
                                       oriel_place_t *place)
{
    int64_t end;
    if (oriel_address(base) < 0 || __builtin_add_overflow(oriel_address(base), size, &end))
        return oriel_fail(ORIEL_ERR_SIZE, "%" PRId64 " bytes at %p leave the address space", size,
                          base);
    *place = oriel_segment_place(base, size);
    oriel_status_t status =
        oriel_gpu_may_be_present() && win->flavor != ORIEL_ALLOCATED && win->flavor != ORIEL_SHARED
            ? look_for_gpu(win, size, place)
            : ORIEL_OK;
    if (status == ORIEL_OK && base != NULL && place->segment != ORIEL_SEGMENT_GPU)
        oriel_checker_written(base, size);
    return status;
}

oriel_status_t oriel_expose(oriel_dev_win_t *win, void *base, int64_t size)
{
    oriel_status_t status = find_place(win, base, size, &win->control->memory);
    if (status != ORIEL_OK)
        return status;
    win->exposure.memory.base = oriel_address(base);
    win->exposure.size = size;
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
    oriel_place_t place = {0};
    oriel_status_t status = find_place(win, base, size, &place);
    if (status != ORIEL_OK)
        return status;
    if (ORIEL_UNLIKELY(size == 0)) {
        count_empty(win, base, 1);
        return ORIEL_OK;
    }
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
    oriel_gpu_withdraw(win, start);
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
