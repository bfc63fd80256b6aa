#include "progress/engine.h"
#include "proto/rdma.h"
#include "proto/rdma_state.h"
#include "shmem/checker.h"
#include "transport/registration.h"
#include "transport/ucp.h"
#include "transport/worker.h"

#include <inttypes.h>

enum {
    RUNNING_MAX = 256,    /* requests with one target */
    UNFLUSHED_MAX = 4096, /* puts, which UCX's emulation would otherwise let pile up */
    POSTED_AT_ONCE = 8192 /* UCX copies a run of up to this in one piece */
};

/* Our part of a request of UCX's, which comes from UCX's pool. */
typedef struct transfer {
    ucs_list_link_t link;
    uint64_t number;
    oriel_key_t *key;                   /* that it uses, or NULL */
    oriel_registration_t *registration; /* of the origin's buffer, or NULL */
    oriel_outstanding_t kind;
} transfer_t;
_Static_assert(sizeof(transfer_t) <= ORIEL_UCP_REQUEST_SIZE, "a transfer must fit a request");

static ORIEL_OUT_OF_LINE oriel_rdma_t *make_state(oriel_target_t *target)
{
    oriel_rdma_t *rdma = oriel_state_make(&target->states, ORIEL_STATE_RDMA, sizeof *rdma);
    rdma->target = target;
    ucs_list_head_init(&rdma->finished.requests);
    ucs_list_head_init(&rdma->running);
    ucs_list_head_init(&rdma->queries);
    return rdma;
}

oriel_rdma_t *oriel_rdma_prepare(oriel_target_t *target)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    oriel_rdma_t *rdma = oriel_rdma_of(target);
    return ORIEL_LIKELY(rdma != NULL) ? rdma : make_state(target);
}

ORIEL_INLINE void check(const oriel_rdma_t *rdma, ucs_status_t rc)
{
    if (ORIEL_UNLIKELY(rc != UCS_OK))
        oriel_ucp_fail(rc, "a transfer by rkey with", rdma->target->process->info.pid);
}

static void on_done(void *request, ucs_status_t rc, void *context)
{
    oriel_rdma_t *rdma = context;
    transfer_t *transfer = request;
    check(rdma, rc);
    oriel_trace("rank %d: transfer %" PRIu64 " by rkey is done", rdma->target->rank,
                transfer->number);
    if (transfer->key != NULL)
        oriel_key_leave(transfer->key);
    oriel_registration_release(transfer->registration);
    oriel_ucp_count(ORIEL_ORIGIN, transfer->kind, -1);
    ucs_list_del(&transfer->link);
    oriel_sequence_complete(&rdma->finished,
                            ucs_list_is_empty(&rdma->running)
                                ? rdma->started
                                : ucs_list_head(&rdma->running, transfer_t, link)->number - 1);
    oriel_ucp.request_free(request);
}

static ucp_request_param_t params_for(oriel_rdma_t *rdma)
{
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_done,
        .user_data = rdma,
    };
}

/* Keeps the key and the registration in use until the request is done. */
static ucs_status_t track(oriel_rdma_t *rdma, ucs_status_ptr_t request, transfer_t transfer)
{
    if (!UCS_PTR_IS_PTR(request))
        return UCS_PTR_STATUS(request);
    transfer_t *kept = request;
    *kept = transfer;
    kept->number = ++rdma->started;
    if (kept->key != NULL)
        kept->key->users++;
    oriel_registration_retain(kept->registration);
    ucs_list_add_tail(&rdma->running, &kept->link);
    oriel_ucp_count(ORIEL_ORIGIN, kept->kind, 1);
    return UCS_OK;
}

static void post_flush(oriel_rdma_t *rdma, oriel_key_t *key)
{
    ucp_request_param_t params = params_for(rdma);
    ucp_ep_h endpoint = oriel_process_endpoint(rdma->target->process, ORIEL_ORIGIN);
    rdma->unflushed_puts = 0;
    oriel_trace("rank %d: flush by rkey", rdma->target->rank);
    check(rdma, track(rdma, oriel_ucp.ep_flush_nbx(endpoint, &params),
                      (transfer_t){.key = key, .kind = ORIEL_OUTSTANDING_TRANSFER}));
}

/* Adjacent bytes on both sides. */
typedef struct run {
    oriel_key_t *key;
    bool is_put;
    int64_t offset, bytes;
    char *buffer;
} run_t;

ORIEL_INLINE ucs_status_t post(oriel_rdma_t *rdma, run_t run, oriel_registration_t *registration)
{
    ucp_request_param_t params = params_for(rdma);
    params.memh = oriel_registration_handle(registration);
    params.op_attr_mask |= params.memh != NULL ? UCP_OP_ATTR_FIELD_MEMH : 0;
    bool is_posted_at_once =
        run.bytes <= POSTED_AT_ONCE || (registration != NULL && oriel_network.has_rdma);
    ucp_ep_h endpoint = oriel_process_endpoint(rdma->target->process, ORIEL_ORIGIN);
    uint64_t address = (uint64_t)(run.key->base + run.offset);
    size_t bytes = (size_t)run.bytes;
    rdma->unflushed_puts += run.is_put;
    oriel_trace("rank %d: %s of %zu bytes at %#" PRIx64 " by rkey%s", rdma->target->rank,
                run.is_put ? "put" : "get", bytes, address,
                registration != NULL ? ", registered" : "");
    return track(
        rdma,
        run.is_put
            ? oriel_ucp.put_nbx(endpoint, run.buffer, bytes, address, run.key->rkey, &params)
            : oriel_ucp.get_nbx(endpoint, run.buffer, bytes, address, run.key->rkey, &params),
        (transfer_t){.key = run.key,
                     .registration = registration,
                     .kind =
                         is_posted_at_once ? ORIEL_OUTSTANDING_TRANSFER : ORIEL_OUTSTANDING_SEND});
}

/* Posts a run straight from its buffer, or gives false if UCX cannot pin that after all. */
ORIEL_INLINE bool post_zero_copy(oriel_rdma_t *rdma, run_t run, oriel_registration_t *registration)
{
    if (oriel_ucx_takes_registration()) {
        check(rdma, post(rdma, run, registration));
        return true;
    }
    oriel_ucp_mute(true);
    ucs_status_t rc = post(rdma, run, registration);
    oriel_ucp_mute(false);
    if (rc != UCS_OK)
        oriel_warn_unregistered(oriel_address(run.buffer), run.bytes, rc);
    return rc == UCS_OK;
}

void oriel_rdma_post_atomic(oriel_rdma_t *rdma, oriel_key_t *key, ucp_atomic_op_t code,
                            int64_t offset, const void *operand, void *result)
{
    ucp_request_param_t params = params_for(rdma);
    params.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
    params.datatype = ucp_dt_make_contig(sizeof(uint64_t));
    params.reply_buffer = result;
    ucp_ep_h endpoint = oriel_process_endpoint(rdma->target->process, ORIEL_ORIGIN);
    uint64_t address = (uint64_t)(key->base + offset);
    rdma->target->win->stats.rkey_bytes += sizeof(uint64_t);
    oriel_trace("rank %d: atomic at %#" PRIx64 " by rkey", rdma->target->rank, address);
    check(rdma,
          track(rdma,
                oriel_ucp.atomic_op_nbx(endpoint, code, operand, 1, address, key->rkey, &params),
                (transfer_t){.kind = ORIEL_OUTSTANDING_TRANSFER}));
    rdma->last_atomic = rdma->started;
}

void oriel_rdma_await(oriel_wait_t *wait, const oriel_rdma_t *rdma, uint64_t number)
{
    while (!oriel_sequence_has_reached(&rdma->finished, number))
        oriel_wait_step_locked(wait, "transfers by rkey", rdma->target->rank);
}

/* Bounds what is under way. */
ORIEL_INLINE void throttle(oriel_wait_t *wait, oriel_rdma_t *rdma)
{
    if (ORIEL_UNLIKELY(rdma->unflushed_puts >= UNFLUSHED_MAX)) {
        post_flush(rdma, NULL);
        oriel_rdma_await(wait, rdma, rdma->started);
    } else if (ORIEL_UNLIKELY(rdma->started - oriel_load_relaxed(&rdma->finished.completed) >
                              RUNNING_MAX)) {
        oriel_rdma_await(wait, rdma, rdma->started - RUNNING_MAX);
    }
}

void oriel_rdma_pace(oriel_wait_t *wait, oriel_rdma_t *rdma)
{
    throttle(wait, rdma);
    oriel_engine_share_lock();
}

static oriel_registration_t *register_buffer(const void *buffer, int64_t bytes)
{
    return bytes <= oriel_network.copy_max
               ? NULL
               : oriel_register_buffer(oriel_address(buffer), bytes, oriel_rdma_window_at);
}

/* Cuts the run into pieces that UCX copies. */
static ORIEL_OUT_OF_LINE void post_pieces(oriel_wait_t *wait, oriel_rdma_t *rdma, run_t run)
{
    for (int64_t left = run.bytes; left > 0; left -= run.bytes) {
        run.bytes = oriel_min(left, oriel_network.copy_max);
        check(rdma, post(rdma, run, NULL));
        run.offset += run.bytes, run.buffer += run.bytes;
        oriel_rdma_pace(wait, rdma);
    }
}

ORIEL_INLINE void transfer(oriel_wait_t *wait, oriel_rdma_t *rdma, run_t run,
                           oriel_registration_t *registration)
{
    rdma->target->win->stats.rkey_bytes += run.bytes;
    if (!run.is_put)
        oriel_checker_written(run.buffer, run.bytes);
    if (registration == NULL && run.bytes <= oriel_network.copy_max)
        check(rdma, post(rdma, run, NULL));
    else if (registration == NULL || !post_zero_copy(rdma, run, registration))
        post_pieces(wait, rdma, run);
    throttle(wait, rdma);
}

/* `whole` is the registration of a buffer that has no gaps. One with gaps is registered by rows. */
static ORIEL_OUT_OF_LINE void transfer_rows(oriel_rdma_t *rdma, oriel_operation_t *operation,
                                            run_t run, oriel_registration_t *whole)
{
    const oriel_access_t *access = operation->access;
    const oriel_buffer_t *buffer = oriel_operation_buffer(operation);
    oriel_cursor_t cursors[2];
    oriel_vector_t sides[2];
    oriel_cursor_open(&cursors[0], &access->target, run.offset, access->bytes);
    oriel_cursor_open(&cursors[1], buffer, oriel_address(run.buffer), access->bytes);
    for (int64_t left = access->bytes, taken;
         left > 0 && (taken = oriel_cursor_take(cursors, 2, left, sides)) > 0; left -= taken) {
        for (int64_t row = 0; row < sides[0].rows; row++) {
            run.offset = sides[0].start + row * sides[0].stride;
            run.buffer = oriel_pointer(sides[1].start + row * sides[1].stride);
            run.bytes = sides[0].length;
            oriel_registration_t *own =
                buffer->layout != NULL ? register_buffer(run.buffer, run.bytes) : NULL;
            transfer(&operation->wait, rdma, run, own != NULL ? own : whole);
            oriel_registration_release(own);
            oriel_engine_share_lock();
        }
    }
}

/* False, with nothing done, if the buffer is GPU memory that the card cannot reach. */
ORIEL_INLINE bool transfer_all(oriel_rdma_t *rdma, oriel_operation_t *operation, oriel_key_t *key)
{
    const oriel_access_t *access = operation->access;
    const oriel_buffer_t *buffer = oriel_operation_buffer(operation);
    run_t run = {key, operation->action == ORIEL_ACTION_PUT, operation->range.offset, access->bytes,
                 buffer->address};
    oriel_registration_t *whole =
        operation->gpu_sides != 0
            ? oriel_register_gpu(oriel_address(run.buffer), run.bytes, NULL, NULL)
        : buffer->layout == NULL ? register_buffer(run.buffer, run.bytes)
                                 : NULL;
    if (ORIEL_UNLIKELY(operation->gpu_sides != 0) && whole == NULL)
        return false;
    if (ORIEL_LIKELY(buffer->layout == NULL && access->target.layout == NULL))
        transfer(&operation->wait, rdma, run, whole);
    else
        transfer_rows(rdma, operation, run, whole);
    oriel_registration_release(whole);
    return true;
}

static void await_keys(oriel_wait_t *wait, const oriel_rdma_t *rdma)
{
    rdma->target->win->stats.round_trips += rdma->query_count > 0;
    while (rdma->query_count > 0)
        oriel_wait_step_locked(wait, "an rkey", rdma->target->rank);
}

/* For an operation whose key is not known. */
static ORIEL_OUT_OF_LINE oriel_key_t *fetch_key(oriel_rdma_t *rdma, oriel_operation_t *operation)
{
    int64_t low = operation->range.low;
    if (!operation->may_wait) {
        oriel_key_ask(rdma, low);
        return NULL;
    }
    await_keys(&operation->wait, rdma); /* one of those may be for this region */
    oriel_key_t *key = oriel_key_find(rdma, low);
    if (key != NULL)
        return key;
    oriel_key_ask(rdma, low);
    await_keys(&operation->wait, rdma);
    return oriel_key_find(rdma, low);
}

oriel_key_t *oriel_rdma_enter_key(oriel_rdma_t *rdma, oriel_operation_t *operation)
{
    oriel_key_t *key = oriel_key_find(rdma, operation->range.low);
    if (ORIEL_UNLIKELY(key == NULL))
        key = fetch_key(rdma, operation);
    return key != NULL && key->rkey != NULL && operation->range.high <= key->end &&
                   oriel_key_enter(key)
               ? key
               : NULL;
}

void oriel_rdma_finish(oriel_rdma_t *rdma, oriel_operation_t *operation, bool must_wait)
{
    oriel_target_t *target = rdma->target;
    oriel_dev_request_t **request = operation->access->request;
    if (!must_wait)
        oriel_target_set_pending(target);
    if (must_wait || operation->counter != ORIEL_NO_COUNTER) {
        target->win->stats.round_trips++;
        oriel_rdma_await(&operation->wait, rdma, rdma->started);
    } else if (request != NULL && !ucs_list_is_empty(&rdma->running)) {
        *request = oriel_sequence_add_request(&rdma->finished, target->rank, rdma->started);
    }
}

static oriel_outcome_t start(oriel_target_t *target, oriel_operation_t *operation)
{
    oriel_access_t *access = operation->access;
    bool is_put = operation->action == ORIEL_ACTION_PUT;
    bool is_notified = operation->counter != ORIEL_NO_COUNTER;
    oriel_engine_lock();
    oriel_rdma_t *rdma = oriel_rdma_prepare(target);
    oriel_key_t *key = oriel_rdma_enter_key(rdma, operation);
    if (key == NULL) {
        oriel_engine_unlock();
        return ORIEL_PASSED;
    }
    bool has_started = transfer_all(rdma, operation, key);
    /* A lease stays in use until the put has landed, which must not wait for the program's flush.
     */
    if (has_started && is_put && (key->lease != NULL || is_notified))
        post_flush(rdma, key);
    oriel_key_leave(key);
    if (ORIEL_UNLIKELY(!has_started)) {
        oriel_engine_unlock();
        return ORIEL_PASSED;
    }
    /* A program that waits for each get by its request never flushes. */
    if (!operation->may_wait && (is_put || access->request == NULL))
        oriel_store_relaxed(&rdma->recent, oriel_load_relaxed(&rdma->recent) + 1);
    oriel_rdma_finish(rdma, operation, false);
    oriel_engine_unlock();
    access->route = ORIEL_ROUTE_RKEY;
    return ORIEL_STARTED;
}

static oriel_due_t flush(oriel_target_t *target, oriel_flush_t *flush)
{
    oriel_rdma_t *rdma = oriel_rdma_of(target);
    oriel_store_relaxed(&rdma->recent, 0);
    if (flush->level != ORIEL_LEVEL_LOCAL && rdma->unflushed_puts > 0)
        post_flush(rdma, NULL);
    return (oriel_due_t){&rdma->finished, rdma->started};
}

static bool is_idle(const oriel_target_t *target, oriel_level_t level)
{
    const oriel_rdma_t *rdma = oriel_rdma_of(target);
    return oriel_sequence_has_reached(&rdma->finished, rdma->started) &&
           oriel_load_relaxed(&rdma->recent) == 0 &&
           (level == ORIEL_LEVEL_LOCAL || rdma->unflushed_puts == 0);
}

static void describe(const oriel_target_t *target, FILE *out)
{
    const oriel_rdma_t *rdma = oriel_rdma_of(target);
    fprintf(out, "%" PRIu64 " transfers",
            rdma->started - oriel_load_relaxed(&rdma->finished.completed));
}

static void cleanup(oriel_dev_win_t *win)
{
    const oriel_target_t *target;
    for (uint32_t position = 0; (target = oriel_target_next(win, &position)) != NULL;)
        if (oriel_rdma_of(target) != NULL)
            oriel_keys_cleanup(oriel_rdma_of(target));
    oriel_rdma_cleanup_target(win);
}

const oriel_proto_t oriel_proto_rdma = {
    .name = "RDMA",
    .start = start,
    .owner = ORIEL_STATE_RDMA,
    .flush = flush,
    .is_idle = is_idle,
    .describe = describe,
    .detach = oriel_rdma_revoke,
    .cleanup = cleanup,
};

int oriel_rdma_recent(const oriel_target_t *target)
{
    const oriel_rdma_t *rdma = oriel_rdma_of(target);
    return rdma == NULL ? 0 : oriel_load_relaxed(&rdma->recent);
}

void oriel_rdma_prefetch_rkey(oriel_target_t *target, int64_t offset)
{
    oriel_rdma_t *rdma = oriel_rdma_of(target);
    if (rdma != NULL && oriel_load_relaxed(&rdma->has_all_keys))
        return;
    oriel_engine_lock();
    rdma = oriel_rdma_prepare(target);
    if (oriel_key_find(rdma, offset) == NULL)
        oriel_key_ask(rdma, offset);
    oriel_engine_unlock();
}
