#include "api/expose.h"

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

/* Without a registration the memory is reached by messages, which only a forced route forbids. */
static oriel_status_t enroll(oriel_dev_win_t *win, void *base, int64_t size, oriel_status_t error)
{
    /* A window from MPI_BOTTOM spans unmapped addresses, so no route could register it. */
    if (size == 0 || base == NULL || oriel_segment_find(oriel_address(base), size) != NULL)
        return ORIEL_OK;
    oriel_registration_t *registration = oriel_must(calloc(1, sizeof *registration));
    ucs_status_t rc =
        oriel_transport_map(&base, size, false, &registration->handle, &registration->key);
    if (rc == UCS_OK) {
        oriel_progress_lock();
        oriel_table_put(&win->exposure.registrations, (uint64_t)oriel_address(base), registration);
        oriel_progress_unlock();
        return ORIEL_OK;
    }
    free(registration);
    if (oriel_config.force == ORIEL_FORCE_RKEY)
        return oriel_fail(error, "cannot register %" PRId64 " bytes at %p: %s", size, base,
                          ucs_status_string(rc));
    oriel_log(ORIEL_LOG_INFO, "cannot register %" PRId64 " bytes at %p (%s); messages serve them",
              size, base, ucs_status_string(rc));
    return ORIEL_OK;
}

static void deregister(void *registration)
{
    oriel_transport_unmap(((oriel_registration_t *)registration)->handle);
    free(registration);
}

oriel_status_t oriel_expose(oriel_dev_win_t *win, void *base, int64_t size)
{
    oriel_status_t status = win->flavor == ORIEL_CREATED ? check(base, size, ORIEL_ERR_BASE) : 0;
    if (status != ORIEL_OK)
        return status;
    win->control->memory = oriel_segment_place(base, size);
    win->exposure.memory.base = oriel_address(base);
    win->exposure.size = size;
    return win->registers ? enroll(win, base, size, ORIEL_ERR_NO_MEM) : ORIEL_OK;
}

void oriel_expose_to_network(oriel_dev_win_t *win)
{
    if (win->registers || win->group->neighbour_count == win->size ||
        oriel_transport_rkey_min(false) == INT64_MAX)
        return;
    win->registers = true;
    enroll(win, oriel_pointer(win->exposure.memory.base), win->exposure.size, ORIEL_OK);
}

void oriel_expose_end(oriel_dev_win_t *win)
{
    oriel_table_clear(&win->exposure.registrations, deregister);
    oriel_table_clear(&win->empty_regions, NULL);
    if (win->exposure.regions != NULL)
        oriel_regions_destroy(win->exposure.regions);
}

/* A region of no bytes overlaps nothing and serves no access; it only has to be detachable. */
static ORIEL_OUT_OF_LINE bool count_empty(oriel_dev_win_t *win, const void *base, int change)
{
    uint64_t key = (uint64_t)oriel_address(base);
    oriel_progress_lock();
    int64_t count = oriel_address(oriel_table_take(&win->empty_regions, key)) + change;
    if (count > 0)
        oriel_table_put(&win->empty_regions, key, oriel_pointer(count));
    oriel_progress_unlock();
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
    oriel_place_t place = oriel_segment_place(base, size);
    status =
        oriel_regions_add(win->exposure.regions,
                          (oriel_region_t){place.address, place.address + size, place.segment});
    if (ORIEL_UNLIKELY(win->registers) && status == ORIEL_OK) {
        status = enroll(win, base, size, ORIEL_ERR_RMA_ATTACH);
        if (status != ORIEL_OK)
            oriel_regions_remove(win->exposure.regions, place.address);
    }
    return status;
}

oriel_status_t oriel_win_detach(oriel_dev_win_t *win, const void *base)
{
    if (ORIEL_UNLIKELY(win->registers)) {
        oriel_progress_lock();
        void *registration =
            oriel_table_take(&win->exposure.registrations, (uint64_t)oriel_address(base));
        oriel_progress_unlock();
        if (registration != NULL)
            deregister(registration);
    }
    if (ORIEL_LIKELY(oriel_regions_remove(win->exposure.regions, oriel_address(base))) ||
        count_empty(win, base, -1))
        return ORIEL_OK;
    return oriel_fail(ORIEL_ERR_ARG, "no region is attached at %p", base);
}
