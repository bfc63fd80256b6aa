/* The exported table, and the entries that belong to no window. */
#include "api/active.h"
#include "api/describe.h"
#include "api/expose.h"
#include "api/info.h"
#include "api/passive.h"
#include "api/rma.h"
#include "api/shared.h"
#include "fabric/pool.h"
#include "route/flush.h"
#include "wireup/pmix_client.h"

#include <inttypes.h>

static oriel_status_t init(const oriel_host_t *host, const oriel_device_v1_t *inner)
{
    (void)inner;
    oriel_config_read(host);
    oriel_kernels_select();
    oriel_expose_init();
    oriel_status_t status = oriel_transport_init();
    return status == ORIEL_OK ? oriel_segments_init() : status;
}

static oriel_status_t alloc_mem(int64_t size, oriel_hints_t given, void **base)
{
    const char *cause = "it is another kind of memory";
    oriel_win_hints_t hints = {0};
    oriel_hints_read(&hints, given);
    void *memory = hints.wants_other_kind ? NULL : oriel_pool_alloc(size, hints.alignment, &cause);
    /* MPICH would report success for this, with a wild pointer. */
    if (memory == NULL && !hints.wants_other_kind && size > oriel_pool_limit())
        return oriel_fail(ORIEL_ERR_NO_MEM, "cannot allocate %" PRId64 " bytes: %s", size, cause);
    if (memory == NULL) {
        oriel_log(ORIEL_LOG_INFO, "the host serves MPI_Alloc_mem of %" PRId64 " bytes: %s", size,
                  cause);
        return ORIEL_DECLINED;
    }
    oriel_pool_settle(*base = memory, size);
    return ORIEL_OK;
}

static oriel_status_t free_mem(void *base)
{
    if (oriel_pool_free(base))
        return ORIEL_OK;
    if (oriel_segment_find(oriel_address(base), 0) == NULL)
        return ORIEL_DECLINED;
    return oriel_fail(ORIEL_ERR_BASE, "%p is not the start of a live allocation", base);
}

static void finalize(const oriel_comm_t *job)
{
    (void)job;
    oriel_pmix_close();
}

const oriel_device_v1_t oriel_device_v1 = {
    .size = sizeof oriel_device_v1,
    .version = ORIEL_DEVICE_VERSION,
    .MPID_Init = init,
    .MPID_Win_create = oriel_win_create,
    .MPID_Win_allocate = oriel_win_allocate,
    .MPID_Win_allocate_shared = oriel_win_allocate_shared,
    .MPID_Win_create_dynamic = oriel_win_create_dynamic,
    .MPID_Win_free = oriel_win_free,
    .MPID_Win_attach = oriel_win_attach,
    .MPID_Win_detach = oriel_win_detach,
    .MPID_Win_shared_query = oriel_win_shared_query,
    .MPID_Win_set_info = oriel_win_set_info,
    .MPID_Win_get_info = oriel_win_get_info,
    .MPID_Win_get_group = oriel_win_get_group,
    .MPID_Put = oriel_put,
    .MPID_Get = oriel_get,
    .MPID_Accumulate = oriel_accumulate,
    .MPID_Get_accumulate = oriel_get_accumulate,
    .MPID_Fetch_and_op = oriel_fetch_and_op,
    .MPID_Compare_and_swap = oriel_compare_and_swap,
    .MPID_Request_test = oriel_request_test,
    .MPID_Request_wait = oriel_request_wait,
    .MPID_Win_fence = oriel_win_fence,
    .MPID_Win_post = oriel_win_post,
    .MPID_Win_start = oriel_win_start,
    .MPID_Win_complete = oriel_win_complete,
    .MPID_Win_wait = oriel_win_wait,
    .MPID_Win_test = oriel_win_test,
    .MPID_Win_lock = oriel_win_lock,
    .MPID_Win_unlock = oriel_win_unlock,
    .MPID_Win_lock_all = oriel_win_lock_all,
    .MPID_Win_unlock_all = oriel_win_unlock_all,
    .MPID_Win_flush = oriel_win_flush,
    .MPID_Win_flush_all = oriel_win_flush_all,
    .MPID_Win_flush_local = oriel_win_flush_local,
    .MPID_Win_flush_local_all = oriel_win_flush_local_all,
    .MPID_Win_sync = oriel_win_sync,
    .MPID_Alloc_mem = alloc_mem,
    .MPID_Free_mem = free_mem,
    .MPID_Progress = oriel_progress_for_host,
    .MPID_Win_set_name = oriel_win_set_name,
    .MPID_Finalize = finalize,
    .MPID_Describe = oriel_describe,
};
