/* The exported table, and the entries that belong to no window. */
#include "api/api.h"
#include "api/dispatch.h"
#include "api/expose.h"
#include "api/shared.h"
#include "progress/engine.h"
#include "progress/thread.h"
#include "proto/message.h"
#include "proto/thresholds.h"
#include "shmem/pool.h"
#include "sync/lock_service.h"
#include "sync/notify.h"
#include "sync/notify_request.h"
#include "sync/sync.h"
#include "transport/message.h"
#include "win/request.h"
#include "wireup/pmix_client.h"

static oriel_status_t init(const oriel_host_t *host, const oriel_device_v1_t *inner)
{
    (void)inner;
    oriel_config_read(host);
    oriel_thresholds_init();
    oriel_kernels_select();
    oriel_gpu_init();
    oriel_status_t status = oriel_self_init();
    if (status != ORIEL_OK)
        return status;
    oriel_receive = oriel_dispatch;
    oriel_message_init();
    oriel_lock_service_init();
    oriel_wait_on_stall(oriel_stall_report);
    return ORIEL_OK;
}

static oriel_status_t alloc_mem(int64_t size, oriel_hints_t given, void **base)
{
    oriel_win_hints_t hints = {0};
    oriel_hints_read(&hints, given);
    free(hints.asserted_kinds);
    return hints.wants_other_kind ? ORIEL_DECLINED : oriel_alloc_mem(size, hints.alignment, base);
}

static void finalize(const oriel_comm_t *job)
{
    (void)job;
    oriel_notify_requests_end(NULL);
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
    .MPID_Win_attach_nested = oriel_win_attach_nested,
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
    .MPID_Request_set_callback = oriel_request_set_callback,
    .MPID_Request_hold = oriel_request_hold,
    .MPID_Request_release = oriel_request_release,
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
    .MPID_Free_mem = oriel_free_mem,
    .MPID_Progress = oriel_progress_for_host,
    .MPID_Win_set_name = oriel_win_set_name,
    .MPID_Finalize = finalize,
    .MPID_Describe = oriel_describe,
    .MPID_Win_drain = oriel_win_flush_all,
    .MPID_Win_views = oriel_win_views,
    .MPID_Win_updates = oriel_win_updates,
    .MPID_Progress_once = oriel_progress,
    .MPID_Exit = oriel_progress_thread_stop,
    .MPID_Win_set_num_notify = oriel_win_set_num_notify,
    .MPID_Win_get_num_notify = oriel_win_get_num_notify,
    .MPID_Win_get_notify_value = oriel_win_get_notify_value,
    .MPID_Win_swap_notify_value = oriel_win_swap_notify_value,
    .MPID_Win_watch_notify = oriel_win_watch_notify,
    .MPID_Put_notify = oriel_put_notify,
    .MPID_Get_notify = oriel_get_notify,
    .MPID_Accumulate_notify = oriel_accumulate_notify,
    .MPID_Get_accumulate_notify = oriel_get_accumulate_notify,
};
