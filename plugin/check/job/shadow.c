#include "job/shadow.h"

#include "common/layer.h"

#include <stdio.h>

enum { MOST_CLAIMS = 16 };

const oriel_host_t *oriel_shim;
oriel_device_v1_t oriel_inner;
uint64_t oriel_shadow_identity;

static oriel_dev_win_t *shadow;
static char *base;
static int64_t size;
static struct {
    int64_t offset, bytes;
} zeroed_parts[MOST_CLAIMS];
static int claim_count;

static void require(oriel_status_t status)
{
    char text[1024];
    if (status == ORIEL_OK)
        return;
    snprintf(text, sizeof text, "--check cannot reach another rank: %s", oriel_shim->failure());
    oriel_shim->stop(text);
}

void *oriel_check_allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count, bytes);
    if (memory == NULL)
        oriel_shim->stop("--check has run out of memory");
    return memory;
}

int64_t oriel_shadow_claim(int64_t bytes, int64_t zeroed)
{
    int64_t offset = size;
    size = oriel_round_up(size + bytes, ORIEL_CACHE_LINE);
    zeroed_parts[claim_count].offset = offset;
    zeroed_parts[claim_count++].bytes = zeroed;
    return offset;
}

oriel_status_t oriel_shadow_open(oriel_win_params_t *job)
{
    job->size = size;
    oriel_status_t status = oriel_inner.MPID_Win_allocate(job, &shadow);
    if (status != ORIEL_OK)
        return status;
    base = job->base;
    for (int i = 0; i < claim_count; i++)
        memset(base + zeroed_parts[i].offset, 0, (size_t)zeroed_parts[i].bytes);
    oriel_inner.MPID_Win_set_name(shadow, "oriel --check");
    /* After this gather every rank has cleared its bytes. */
    uint64_t own = oriel_mix((uint64_t)oriel_now() + (uintptr_t)base) | 1;
    uint64_t *all = oriel_check_allocate((size_t)job->comm.size, sizeof *all);
    oriel_gather(&oriel_inner, &job->comm, &own, all, sizeof own);
    oriel_shadow_identity = all[0];
    free(all);
    return oriel_inner.MPID_Win_lock_all(shadow, ORIEL_MODE_NOCHECK);
}

void oriel_shadow_close(void)
{
    require(oriel_inner.MPID_Win_unlock_all(shadow));
    require(oriel_inner.MPID_Win_free(shadow));
}

void *oriel_shadow_at(int64_t offset)
{
    return base + offset;
}

void oriel_shadow_put(int rank, int64_t offset, const void *from, int64_t bytes)
{
    oriel_access_t access = {
        .rank = rank, .disp = offset, .bytes = bytes, .origin.address = (void *)from};
    require(oriel_inner.MPID_Put(shadow, &access));
}

void oriel_shadow_get(int rank, int64_t offset, void *to, int64_t bytes)
{
    oriel_access_t access = {.rank = rank, .disp = offset, .bytes = bytes, .result.address = to};
    require(oriel_inner.MPID_Get(shadow, &access));
}

void oriel_shadow_update(int rank, int64_t offset, oriel_op_t op, const uint64_t *words,
                         uint64_t *old, int64_t count)
{
    oriel_access_t access = {.rank = rank,
                             .disp = offset,
                             .bytes = count * (int64_t)sizeof *words,
                             .origin.address = (void *)words,
                             .type = ORIEL_TYPE_UINT64,
                             .op = op};
    access.result.address = old;
    require(old != NULL ? oriel_inner.MPID_Get_accumulate(shadow, &access)
                        : oriel_inner.MPID_Accumulate(shadow, &access));
}

void oriel_shadow_flush(void)
{
    require(oriel_inner.MPID_Win_flush_all(shadow));
}

uint64_t oriel_shadow_set_once(int rank, int64_t offset, uint64_t value)
{
    uint64_t zero = 0, old = 0;
    oriel_access_t access = {.rank = rank,
                             .disp = offset,
                             .bytes = sizeof value,
                             .origin.address = &value,
                             .result.address = &old,
                             .compare = &zero,
                             .type = ORIEL_TYPE_UINT64,
                             .op = ORIEL_OP_REPLACE};
    require(oriel_inner.MPID_Compare_and_swap(shadow, &access));
    oriel_shadow_flush();
    return old;
}
