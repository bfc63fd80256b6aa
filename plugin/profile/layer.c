/* The profile layer's table: each entry times the same entry of the device beneath it. */
#include "clock.h"
#include "profile.h"

#include <pthread.h>

typedef oriel_status_t make_fn(oriel_win_params_t *params, oriel_dev_win_t **win);
typedef oriel_status_t access_fn(oriel_dev_win_t *win, oriel_access_t *access);
typedef oriel_status_t notified_fn(oriel_dev_win_t *win, oriel_access_t *access, int index);

static const oriel_host_t *host;
static oriel_device_v1_t inner;
static pthread_t first_thread;
static bool has_made_a_window;

static inline oriel_lane_t this_lane(void)
{
    return pthread_equal(pthread_self(), first_thread) ? ORIEL_LANE_OWN : ORIEL_LANE_SHARED;
}

static inline void charge(oriel_lane_t lane, oriel_usage_t *usage, uint64_t ticks, uint64_t bytes)
{
    oriel_counter_add(lane, &usage->calls, 1);
    oriel_counter_add(lane, &usage->time, ticks);
    if (bytes > 0)
        oriel_counter_add(lane, &usage->bytes, bytes);
}

/* Returns the ticks that the call took. */
static inline uint64_t count_call(oriel_tally_t *lanes, oriel_routine_t routine, uint64_t start)
{
    uint64_t ticks = oriel_clock_since(start);
    oriel_lane_t lane = this_lane();
    charge(lane, &lanes[lane].routines[routine], ticks, 0);
    return ticks;
}

static void count_completion(oriel_dev_win_t *win, unsigned completes, uint64_t ticks)
{
    oriel_lane_t lane = this_lane();
    oriel_path_t path = oriel_pending_complete(&win->pending[lane], completes);
    if (path != ORIEL_PATH_NONE)
        charge(lane, &win->lanes[lane].paths[path], ticks, 0);
}

static unsigned completes_rank(const oriel_dev_win_t *win, int rank)
{
    return rank == win->rank ? ORIEL_COMPLETES_OWN : 0;
}

/* The status of `call`, which is timed as `routine`. It is a macro so that the clock is read
 * before the call is made. */
#define TIMED(lanes, routine, call)                                                                \
    __extension__({                                                                                \
        uint64_t start = oriel_clock_ticks();                                                      \
        oriel_status_t timed_status = (call);                                                      \
        count_call(lanes, routine, start);                                                         \
        timed_status;                                                                              \
    })

/* The same for a call that completes operations, whose time also goes to their path. */
#define COMPLETING(win, routine, completes, call)                                                  \
    __extension__({                                                                                \
        uint64_t start = oriel_clock_ticks();                                                      \
        oriel_status_t timed_status = (call);                                                      \
        count_completion(win, completes, count_call((win)->lanes, routine, start));                \
        timed_status;                                                                              \
    })

static oriel_status_t init(const oriel_host_t *shim, const oriel_device_v1_t *device)
{
    oriel_status_t status = oriel_profile_start(shim, device);
    if (status == ORIEL_OK) {
        host = shim;
        inner = *device;
        first_thread = pthread_self();
    }
    return status;
}

static void finalize(const oriel_comm_t *job)
{
    oriel_profile_finish(job);
    inner.MPID_Finalize(job);
}

static oriel_status_t make_window(make_fn *make, oriel_routine_t routine, oriel_win_kind_t kind,
                                  oriel_win_params_t *params, oriel_dev_win_t **made)
{
    oriel_dev_win_t *win = oriel_profile_prepare(kind, params->comm.size), *beneath = NULL;
    if (win == NULL && params->refused == ORIEL_OK)
        params->refused = host->fail(ORIEL_ERR_NO_MEM, "no memory to profile a window of %d ranks",
                                     params->comm.size);
    uint64_t start = oriel_clock_ticks();
    oriel_status_t status = make(params, &beneath);
    if (status == ORIEL_DECLINED && params->may_decline && params->comm.rank == 0)
        oriel_profile_count_declined();
    if (status != ORIEL_OK || win == NULL) {
        count_call(oriel_profile_unattached, routine, start);
        oriel_profile_discard(win);
        return status != ORIEL_OK ? status : params->refused;
    }
    uint64_t ticks = count_call(win->lanes, routine, start);
    if (!__atomic_exchange_n(&has_made_a_window, true, __ATOMIC_RELAXED))
        charge(this_lane(), &win->lanes[this_lane()].paths[ORIEL_PATH_FIRST_WINDOW], ticks, 0);
    win->rank = params->comm.rank;
    win->inner = beneath;
    oriel_profile_open(win, &params->comm);
    *made = win;
    return ORIEL_OK;
}

static oriel_status_t win_create(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make_window(inner.MPID_Win_create, ORIEL_CALL_CREATE, ORIEL_KIND_CREATED, params, win);
}

static oriel_status_t win_allocate(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make_window(inner.MPID_Win_allocate, ORIEL_CALL_ALLOCATE, ORIEL_KIND_ALLOCATED, params,
                       win);
}

static oriel_status_t win_allocate_shared(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make_window(inner.MPID_Win_allocate_shared, ORIEL_CALL_ALLOCATE_SHARED,
                       ORIEL_KIND_SHARED, params, win);
}

static oriel_status_t win_create_dynamic(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make_window(inner.MPID_Win_create_dynamic, ORIEL_CALL_CREATE_DYNAMIC, ORIEL_KIND_DYNAMIC,
                       params, win);
}

static oriel_status_t win_free(oriel_dev_win_t *win)
{
    oriel_status_t status = TIMED(win->lanes, ORIEL_CALL_FREE, inner.MPID_Win_free(win->inner));
    oriel_profile_close(win);
    return status;
}

static void win_set_name(oriel_dev_win_t *win, const char *name)
{
    oriel_profile_rename(win, name);
    inner.MPID_Win_set_name(win->inner, name);
}

/* What an operation is counted by. The device may change its arguments. */
typedef struct outset {
    uint64_t bytes, start;
    int rank;
    bool is_poll, is_irregular;
} outset_t;

static inline outset_t set_out(oriel_routine_t routine, const oriel_dev_win_t *win,
                               oriel_access_t *access)
{
    outset_t outset = {.bytes = (uint64_t)access->bytes, .rank = access->rank};
    outset.is_poll = access->rank == win->rank && oriel_access_is_poll(routine, access);
    outset.is_irregular = oriel_access_is_irregular(routine, access);
    access->route = ORIEL_ROUTE_UNKNOWN;
    outset.start = oriel_clock_ticks();
    return outset;
}

static inline oriel_status_t count_operation(oriel_routine_t routine, oriel_dev_win_t *win,
                                             const oriel_access_t *access, outset_t outset,
                                             oriel_status_t status)
{
    uint64_t ticks = count_call(win->lanes, routine, outset.start), bytes = outset.bytes;
    if (status != ORIEL_OK)
        return status;
    oriel_lane_t lane = this_lane();
    oriel_tally_t *tally = &win->lanes[lane];
    bool is_own = outset.rank == win->rank;
    oriel_traffic_t *traffic = is_own ? &tally->own : &tally->others;
    /* A newer device may know more routes. */
    unsigned route =
        (unsigned)access->route < ORIEL_ROUTE_COUNT ? access->route : ORIEL_ROUTE_UNKNOWN;
    oriel_counter_add(lane, &tally->routines[routine].bytes, bytes);
    oriel_flow_add(lane, &traffic->routes[route], bytes);
    oriel_flow_add(lane, &traffic->sizes[oriel_size_class(bytes)], bytes);
    oriel_flow_add(lane, &win->team->flows[outset.rank][lane], bytes);

    oriel_path_t path = is_own ? ORIEL_PATH_OWN : (oriel_path_t)route;
    if (outset.is_poll) {
        path = ORIEL_PATH_POLL;
        oriel_counter_add(lane, &tally->polls, 1);
    }
    charge(lane, &tally->paths[path], ticks, bytes);
    oriel_pending_add(&win->pending[lane], path);
    if (outset.is_irregular)
        charge(lane, &tally->paths[ORIEL_PATH_IRREGULAR], ticks, bytes);
    if (oriel_access_has_blocked(routine, access))
        charge(lane, &tally->paths[ORIEL_PATH_BLOCKED], ticks, bytes);
    return ORIEL_OK;
}

static inline oriel_status_t operate(access_fn *entry, oriel_routine_t routine,
                                     oriel_dev_win_t *win, oriel_access_t *access)
{
    outset_t outset = set_out(routine, win, access);
    return count_operation(routine, win, access, outset, entry(win->inner, access));
}

static inline oriel_status_t notify(notified_fn *entry, oriel_routine_t routine,
                                    oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    outset_t outset = set_out(routine, win, access);
    return count_operation(routine, win, access, outset, entry(win->inner, access, index));
}

static oriel_status_t put(oriel_dev_win_t *win, oriel_access_t *access)
{
    return operate(inner.MPID_Put, access->request ? ORIEL_CALL_RPUT : ORIEL_CALL_PUT, win, access);
}

static oriel_status_t get(oriel_dev_win_t *win, oriel_access_t *access)
{
    return operate(inner.MPID_Get, access->request ? ORIEL_CALL_RGET : ORIEL_CALL_GET, win, access);
}

static oriel_status_t accumulate(oriel_dev_win_t *win, oriel_access_t *access)
{
    return operate(inner.MPID_Accumulate,
                   access->request ? ORIEL_CALL_RACCUMULATE : ORIEL_CALL_ACCUMULATE, win, access);
}

static oriel_status_t get_accumulate(oriel_dev_win_t *win, oriel_access_t *access)
{
    return operate(inner.MPID_Get_accumulate,
                   access->request ? ORIEL_CALL_RGET_ACCUMULATE : ORIEL_CALL_GET_ACCUMULATE, win,
                   access);
}

static oriel_status_t fetch_and_op(oriel_dev_win_t *win, oriel_access_t *access)
{
    return operate(inner.MPID_Fetch_and_op, ORIEL_CALL_FETCH_AND_OP, win, access);
}

static oriel_status_t compare_and_swap(oriel_dev_win_t *win, oriel_access_t *access)
{
    return operate(inner.MPID_Compare_and_swap, ORIEL_CALL_COMPARE_AND_SWAP, win, access);
}

static oriel_status_t put_notify(oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    return notify(inner.MPID_Put_notify,
                  access->request ? ORIEL_CALL_RPUT_NOTIFY : ORIEL_CALL_PUT_NOTIFY, win, access,
                  index);
}

static oriel_status_t get_notify(oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    return notify(inner.MPID_Get_notify,
                  access->request ? ORIEL_CALL_RGET_NOTIFY : ORIEL_CALL_GET_NOTIFY, win, access,
                  index);
}

static oriel_status_t accumulate_notify(oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    return notify(inner.MPID_Accumulate_notify,
                  access->request ? ORIEL_CALL_RACCUMULATE_NOTIFY : ORIEL_CALL_ACCUMULATE_NOTIFY,
                  win, access, index);
}

static oriel_status_t get_accumulate_notify(oriel_dev_win_t *win, oriel_access_t *access, int index)
{
    return notify(inner.MPID_Get_accumulate_notify,
                  access->request ? ORIEL_CALL_RGET_ACCUMULATE_NOTIFY
                                  : ORIEL_CALL_GET_ACCUMULATE_NOTIFY,
                  win, access, index);
}

static oriel_status_t win_set_num_notify(oriel_dev_win_t *win, oriel_hints_t hints, int count)
{
    return TIMED(win->lanes, ORIEL_CALL_SET_NUM_NOTIFY,
                 inner.MPID_Win_set_num_notify(win->inner, hints, count));
}

static oriel_status_t win_get_num_notify(oriel_dev_win_t *win, int rank, int *count)
{
    return TIMED(win->lanes, ORIEL_CALL_GET_NUM_NOTIFY,
                 inner.MPID_Win_get_num_notify(win->inner, rank, count));
}

static oriel_status_t win_get_notify_value(oriel_dev_win_t *win, int index, int64_t *value)
{
    return TIMED(win->lanes, ORIEL_CALL_GET_NOTIFY_VALUE,
                 inner.MPID_Win_get_notify_value(win->inner, index, value));
}

static oriel_status_t win_swap_notify_value(oriel_dev_win_t *win, int index, int64_t value,
                                            int64_t *old)
{
    return TIMED(win->lanes, ORIEL_CALL_RESET_NOTIFY_VALUE,
                 inner.MPID_Win_swap_notify_value(win->inner, index, value, old));
}

static oriel_status_t win_watch_notify(oriel_dev_win_t *win, int index, int64_t due,
                                       oriel_dev_request_t **request)
{
    return TIMED(win->lanes, ORIEL_CALL_GET_NOTIFY_REQUEST,
                 inner.MPID_Win_watch_notify(win->inner, index, due, request));
}

static oriel_status_t win_attach(oriel_dev_win_t *win, void *base, int64_t size)
{
    return TIMED(win->lanes, ORIEL_CALL_ATTACH, inner.MPID_Win_attach(win->inner, base, size));
}

/* The attach that failed just before has been counted. */
static oriel_status_t win_attach_nested(oriel_dev_win_t *win, void *base, int64_t size)
{
    return inner.MPID_Win_attach_nested(win->inner, base, size);
}

static oriel_status_t win_detach(oriel_dev_win_t *win, const void *base)
{
    return TIMED(win->lanes, ORIEL_CALL_DETACH, inner.MPID_Win_detach(win->inner, base));
}

static oriel_status_t win_shared_query(oriel_dev_win_t *win, int rank, int64_t *size,
                                       int64_t *disp_unit, void **base)
{
    return TIMED(win->lanes, ORIEL_CALL_SHARED_QUERY,
                 inner.MPID_Win_shared_query(win->inner, rank, size, disp_unit, base));
}

static oriel_status_t win_set_info(oriel_dev_win_t *win, oriel_hints_t hints)
{
    return TIMED(win->lanes, ORIEL_CALL_SET_INFO, inner.MPID_Win_set_info(win->inner, hints));
}

static oriel_status_t win_get_info(oriel_dev_win_t *win, oriel_emit_fn *emit, void *context)
{
    return TIMED(win->lanes, ORIEL_CALL_GET_INFO,
                 inner.MPID_Win_get_info(win->inner, emit, context));
}

static oriel_status_t win_get_group(oriel_dev_win_t *win, int *members)
{
    return TIMED(win->lanes, ORIEL_CALL_GET_GROUP, inner.MPID_Win_get_group(win->inner, members));
}

/* A fence also waits for the slowest rank, so its time goes to no path. */
static oriel_status_t win_fence(oriel_dev_win_t *win, int mode)
{
    oriel_pending_complete(&win->pending[this_lane()], ORIEL_COMPLETES_ALL);
    return TIMED(win->lanes, ORIEL_CALL_FENCE, inner.MPID_Win_fence(win->inner, mode));
}

static oriel_status_t win_post(oriel_dev_win_t *win, const int *ranks, int count, int mode)
{
    return TIMED(win->lanes, ORIEL_CALL_POST, inner.MPID_Win_post(win->inner, ranks, count, mode));
}

static oriel_status_t win_start(oriel_dev_win_t *win, const int *ranks, int count, int mode)
{
    return TIMED(win->lanes, ORIEL_CALL_START,
                 inner.MPID_Win_start(win->inner, ranks, count, mode));
}

static oriel_status_t win_complete(oriel_dev_win_t *win)
{
    return COMPLETING(win, ORIEL_CALL_COMPLETE, ORIEL_COMPLETES_ALL,
                      inner.MPID_Win_complete(win->inner));
}

static oriel_status_t win_wait(oriel_dev_win_t *win)
{
    return TIMED(win->lanes, ORIEL_CALL_WAIT, inner.MPID_Win_wait(win->inner));
}

static oriel_status_t win_test(oriel_dev_win_t *win, bool *finished)
{
    return TIMED(win->lanes, ORIEL_CALL_TEST, inner.MPID_Win_test(win->inner, finished));
}

static oriel_status_t win_lock(oriel_dev_win_t *win, oriel_lock_kind_t kind, int rank, int mode)
{
    return TIMED(win->lanes, ORIEL_CALL_LOCK, inner.MPID_Win_lock(win->inner, kind, rank, mode));
}

static oriel_status_t win_unlock(oriel_dev_win_t *win, int rank)
{
    return COMPLETING(win, ORIEL_CALL_UNLOCK, completes_rank(win, rank),
                      inner.MPID_Win_unlock(win->inner, rank));
}

static oriel_status_t win_lock_all(oriel_dev_win_t *win, int mode)
{
    return TIMED(win->lanes, ORIEL_CALL_LOCK_ALL, inner.MPID_Win_lock_all(win->inner, mode));
}

static oriel_status_t win_unlock_all(oriel_dev_win_t *win)
{
    return COMPLETING(win, ORIEL_CALL_UNLOCK_ALL, ORIEL_COMPLETES_ALL,
                      inner.MPID_Win_unlock_all(win->inner));
}

static oriel_status_t win_flush(oriel_dev_win_t *win, int rank)
{
    return COMPLETING(win, ORIEL_CALL_FLUSH, completes_rank(win, rank),
                      inner.MPID_Win_flush(win->inner, rank));
}

static oriel_status_t win_flush_all(oriel_dev_win_t *win)
{
    return COMPLETING(win, ORIEL_CALL_FLUSH_ALL, ORIEL_COMPLETES_ALL,
                      inner.MPID_Win_flush_all(win->inner));
}

static oriel_status_t win_flush_local(oriel_dev_win_t *win, int rank)
{
    return COMPLETING(win, ORIEL_CALL_FLUSH_LOCAL,
                      ORIEL_COMPLETES_LOCALLY | completes_rank(win, rank),
                      inner.MPID_Win_flush_local(win->inner, rank));
}

static oriel_status_t win_flush_local_all(oriel_dev_win_t *win)
{
    return COMPLETING(win, ORIEL_CALL_FLUSH_LOCAL_ALL,
                      ORIEL_COMPLETES_LOCALLY | ORIEL_COMPLETES_ALL,
                      inner.MPID_Win_flush_local_all(win->inner));
}

static oriel_status_t win_drain(oriel_dev_win_t *win)
{
    return COMPLETING(win, ORIEL_CALL_FLUSH_ALL, ORIEL_COMPLETES_ALL,
                      inner.MPID_Win_drain(win->inner));
}

static oriel_status_t win_sync(oriel_dev_win_t *win)
{
    return TIMED(win->lanes, ORIEL_CALL_SYNC, inner.MPID_Win_sync(win->inner));
}

static oriel_status_t alloc_mem(int64_t size, oriel_hints_t hints, void **base)
{
    return TIMED(oriel_profile_unattached, ORIEL_CALL_ALLOC_MEM,
                 inner.MPID_Alloc_mem(size, hints, base));
}

static oriel_status_t free_mem(void *base)
{
    return TIMED(oriel_profile_unattached, ORIEL_CALL_FREE_MEM, inner.MPID_Free_mem(base));
}

static void request_wait(oriel_dev_request_t *request)
{
    uint64_t start = oriel_clock_ticks();
    inner.MPID_Request_wait(request);
    count_call(oriel_profile_unattached, ORIEL_CALL_REQUEST_WAIT, start);
}

/* This and progress run inside the host's waits, often within a call that is being timed. */
static bool request_test(oriel_dev_request_t *request)
{
    return inner.MPID_Request_test(request);
}

static bool request_hold(oriel_dev_request_t *request)
{
    return inner.MPID_Request_hold(request);
}

static oriel_status_t request_release(oriel_dev_request_t *request, bool reports)
{
    return inner.MPID_Request_release(request, reports);
}

static bool request_set_callback(oriel_dev_request_t *request, void (*callback)(void *),
                                 void *context)
{
    return inner.MPID_Request_set_callback(request, callback, context);
}

static int progress(void)
{
    return inner.MPID_Progress();
}

const oriel_device_v1_t oriel_device_v1 = {
    .size = sizeof(oriel_device_v1_t),
    .version = ORIEL_DEVICE_VERSION,
    .is_layer = true,
    .MPID_Init = init,
    .MPID_Win_create = win_create,
    .MPID_Win_allocate = win_allocate,
    .MPID_Win_allocate_shared = win_allocate_shared,
    .MPID_Win_create_dynamic = win_create_dynamic,
    .MPID_Win_free = win_free,
    .MPID_Put = put,
    .MPID_Get = get,
    .MPID_Accumulate = accumulate,
    .MPID_Get_accumulate = get_accumulate,
    .MPID_Fetch_and_op = fetch_and_op,
    .MPID_Compare_and_swap = compare_and_swap,
    .MPID_Win_attach = win_attach,
    .MPID_Win_attach_nested = win_attach_nested,
    .MPID_Win_detach = win_detach,
    .MPID_Win_shared_query = win_shared_query,
    .MPID_Win_set_info = win_set_info,
    .MPID_Win_get_info = win_get_info,
    .MPID_Win_get_group = win_get_group,
    .MPID_Win_fence = win_fence,
    .MPID_Win_post = win_post,
    .MPID_Win_start = win_start,
    .MPID_Win_complete = win_complete,
    .MPID_Win_wait = win_wait,
    .MPID_Win_test = win_test,
    .MPID_Win_lock = win_lock,
    .MPID_Win_unlock = win_unlock,
    .MPID_Win_lock_all = win_lock_all,
    .MPID_Win_unlock_all = win_unlock_all,
    .MPID_Win_flush = win_flush,
    .MPID_Win_flush_all = win_flush_all,
    .MPID_Win_flush_local = win_flush_local,
    .MPID_Win_flush_local_all = win_flush_local_all,
    .MPID_Win_sync = win_sync,
    .MPID_Win_drain = win_drain,
    .MPID_Request_test = request_test,
    .MPID_Request_wait = request_wait,
    .MPID_Request_set_callback = request_set_callback,
    .MPID_Request_hold = request_hold,
    .MPID_Request_release = request_release,
    .MPID_Alloc_mem = alloc_mem,
    .MPID_Free_mem = free_mem,
    .MPID_Progress = progress,
    .MPID_Win_set_name = win_set_name,
    .MPID_Finalize = finalize,
    .MPID_Win_set_num_notify = win_set_num_notify,
    .MPID_Win_get_num_notify = win_get_num_notify,
    .MPID_Win_get_notify_value = win_get_notify_value,
    .MPID_Win_swap_notify_value = win_swap_notify_value,
    .MPID_Win_watch_notify = win_watch_notify,
    .MPID_Put_notify = put_notify,
    .MPID_Get_notify = get_notify,
    .MPID_Accumulate_notify = accumulate_notify,
    .MPID_Get_accumulate_notify = get_accumulate_notify,
};
