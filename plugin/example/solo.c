/* solo: a small device, built against the installed header alone. It serves created and allocated
 * windows of one process, with contiguous put and get, and refuses all else.
 *
 * For the tests, TABLE_SIZE and TABLE_VERSION make it pass for a device of another release. */
#include <oriel/device.h>
#include <stdlib.h>
#include <string.h>

#ifndef TABLE_SIZE
#define TABLE_SIZE sizeof(oriel_device_v1_t)
#endif
#ifndef TABLE_VERSION
#define TABLE_VERSION ORIEL_DEVICE_VERSION
#endif

#define UNUSED __attribute__((unused))

struct oriel_dev_win {
    char *base, *owned;
    int64_t size, disp_unit;
};

static const oriel_host_t *host;

static oriel_status_t unsupported(const char *what)
{
    return host->fail(ORIEL_ERR_UNSUPPORTED_OPERATION, "the solo device has no %s", what);
}

static oriel_status_t init(const oriel_host_t *shim, UNUSED const oriel_device_v1_t *inner)
{
    host = shim;
    return ORIEL_OK;
}

/* Every rank sees the same size, so all fail together without a word between them. */
static oriel_status_t make_window(const oriel_win_params_t *params, char *owned,
                                  oriel_dev_win_t **win)
{
    if (params->refused != ORIEL_OK)
        return params->refused;
    if (params->comm.size > 1)
        return unsupported("windows of several processes");
    *win = malloc(sizeof **win);
    if (*win == NULL)
        return host->fail(ORIEL_ERR_NO_MEM, "no memory for a window");
    **win = (oriel_dev_win_t){params->base, owned, params->size, params->disp_unit};
    return ORIEL_OK;
}

static oriel_status_t win_create(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    return make_window(params, NULL, win);
}

static oriel_status_t win_allocate(oriel_win_params_t *params, oriel_dev_win_t **win)
{
    if (params->refused != ORIEL_OK)
        return params->refused;
    params->base = malloc((size_t)params->size + 1);
    if (params->base == NULL)
        return host->fail(ORIEL_ERR_NO_MEM, "no memory for %lld bytes", (long long)params->size);
    oriel_status_t status = make_window(params, params->base, win);
    if (status != ORIEL_OK)
        free(params->base);
    return status;
}

static oriel_status_t win_free(oriel_dev_win_t *win)
{
    free(win->owned);
    free(win);
    return ORIEL_OK;
}

static oriel_status_t transfer(oriel_dev_win_t *win, oriel_access_t *access, bool is_put)
{
    const oriel_buffer_t *local = is_put ? &access->origin : &access->result;
    if (local->layout != NULL || access->target.layout != NULL)
        return unsupported("datatypes with gaps");
    if (access->disp < 0 || access->disp > win->size / win->disp_unit ||
        access->bytes > win->size - access->disp * win->disp_unit)
        return host->fail(ORIEL_ERR_RMA_RANGE, "%lld bytes at %lld leave a window of %lld bytes",
                          (long long)access->bytes, (long long)access->disp, (long long)win->size);
    char *target = win->base + access->disp * win->disp_unit;
    memmove(is_put ? target : local->address, is_put ? local->address : target,
            (size_t)access->bytes);
    access->route = ORIEL_ROUTE_MAPPED;
    return ORIEL_OK;
}

static oriel_status_t put(oriel_dev_win_t *win, oriel_access_t *access)
{
    return transfer(win, access, true);
}

static oriel_status_t get(oriel_dev_win_t *win, oriel_access_t *access)
{
    return transfer(win, access, false);
}

static oriel_status_t shared_query(oriel_dev_win_t *win, UNUSED int rank, int64_t *size,
                                   int64_t *disp_unit, void **base)
{
    *size = win->size;
    *disp_unit = win->disp_unit;
    *base = win->base;
    return ORIEL_OK;
}

static oriel_status_t get_info(UNUSED oriel_dev_win_t *win, oriel_emit_fn *emit, void *context)
{
    emit(context, "device", "solo");
    return ORIEL_OK;
}

static oriel_status_t get_group(UNUSED oriel_dev_win_t *win, int *members)
{
    members[0] = 0;
    return ORIEL_OK;
}

static void describe(oriel_emit_fn *emit, void *context)
{
    emit(context, "reach", "this process only");
}

static void finalize(UNUSED const oriel_comm_t *job)
{
    host->log(ORIEL_LOG_INFO, "solo was finalized");
}

/* The shim keeps track of epochs, and every operation is complete on return, so synchronising one
 * process with itself leaves nothing to do, and there is never a request. */
// clang-format off
static oriel_status_t done(UNUSED oriel_dev_win_t *win) { return ORIEL_OK; }
static oriel_status_t done_with(UNUSED oriel_dev_win_t *win, UNUSED int rank_or_mode)
{ return ORIEL_OK; }
static oriel_status_t lock(UNUSED oriel_dev_win_t *win, UNUSED oriel_lock_kind_t kind,
                           UNUSED int rank, UNUSED int mode) { return ORIEL_OK; }
static oriel_status_t open_epoch(UNUSED oriel_dev_win_t *win, UNUSED const int *ranks,
                                 UNUSED int count, UNUSED int mode) { return ORIEL_OK; }
static oriel_status_t test_epoch(UNUSED oriel_dev_win_t *win, bool *finished)
{ *finished = true; return ORIEL_OK; }
static oriel_status_t set_info(UNUSED oriel_dev_win_t *win, UNUSED oriel_hints_t hints)
{ return ORIEL_OK; }
static bool request_test(UNUSED oriel_dev_request_t *request) { return true; }
static void request_wait(UNUSED oriel_dev_request_t *request) {}

static oriel_status_t no_window(UNUSED oriel_win_params_t *params, UNUSED oriel_dev_win_t **win)
{ return unsupported("shared or dynamic windows"); }
static oriel_status_t no_attach(UNUSED oriel_dev_win_t *win, UNUSED void *base, UNUSED int64_t size)
{ return unsupported("regions"); }
static oriel_status_t no_detach(UNUSED oriel_dev_win_t *win, UNUSED const void *base)
{ return unsupported("regions"); }
static oriel_status_t no_atomic(UNUSED oriel_dev_win_t *win, UNUSED oriel_access_t *access)
{ return unsupported("accumulates"); }
// clang-format on

const oriel_device_v1_t oriel_device_v1 = {
    .size = TABLE_SIZE,
    .version = TABLE_VERSION,
    .MPID_Init = init,
    .MPID_Win_create = win_create,
    .MPID_Win_allocate = win_allocate,
    .MPID_Win_allocate_shared = no_window,
    .MPID_Win_create_dynamic = no_window,
    .MPID_Win_free = win_free,
    .MPID_Win_attach = no_attach,
    .MPID_Win_detach = no_detach,
    .MPID_Win_shared_query = shared_query,
    .MPID_Win_set_info = set_info,
    .MPID_Win_get_info = get_info,
    .MPID_Win_get_group = get_group,
    .MPID_Put = put,
    .MPID_Get = get,
    .MPID_Accumulate = no_atomic,
    .MPID_Get_accumulate = no_atomic,
    .MPID_Fetch_and_op = no_atomic,
    .MPID_Compare_and_swap = no_atomic,
    .MPID_Request_test = request_test,
    .MPID_Request_wait = request_wait,
    .MPID_Win_fence = done_with,
    .MPID_Win_post = open_epoch,
    .MPID_Win_start = open_epoch,
    .MPID_Win_complete = done,
    .MPID_Win_wait = done,
    .MPID_Win_test = test_epoch,
    .MPID_Win_lock = lock,
    .MPID_Win_unlock = done_with,
    .MPID_Win_lock_all = done_with,
    .MPID_Win_unlock_all = done,
    .MPID_Win_flush = done_with,
    .MPID_Win_flush_all = done,
    .MPID_Win_flush_local = done_with,
    .MPID_Win_flush_local_all = done,
    .MPID_Win_sync = done,
    .MPID_Finalize = finalize,
    .MPID_Describe = describe,
};
