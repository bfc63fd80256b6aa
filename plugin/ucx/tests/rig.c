#include "rig.h"

#include "api/dispatch.h"
#include "proto/select.h"
#include "transport/transport.h"
#include "transport/ucx.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

rig_t rig;

/* The windows' ids differ in their last bit alone, which a message flips on its way. */
enum { ORIGIN_ID = 2, TARGET_ID = 3 };

static UCS_LIST_HEAD(in_flight);
static oriel_mailbox_t target_mailbox;
/* For each place: the origin as the target sees it, and the target as the origin does. */
static oriel_process_t processes[RIG_PLACES][2];

typedef struct registration {
    uint64_t start, end;
    bool is_live;
} registration_t;

enum { REGISTRATIONS = 4096 };
static registration_t registrations[REGISTRATIONS];

/* A put, a get, an atomic or, with no bytes, a flush. */
typedef struct transfer {
    _Alignas(16) char request[ORIEL_UCP_REQUEST_SIZE];
    ucs_list_link_t link;
    ucp_request_param_t params;
    void *to;
    const void *from;
    size_t bytes;
    uint64_t remote;
    const registration_t *registration;
    const uint64_t *operand; /* of an atomic */
    ucp_atomic_op_t code;
} transfer_t;

static UCS_LIST_HEAD(running);

static ucs_status_ptr_t am_send(ucp_ep_h endpoint, unsigned id, const void *header,
                                size_t header_length, const void *buffer, size_t count,
                                const ucp_request_param_t *params)
{
    (void)endpoint, (void)id, (void)header, (void)header_length;
    bool is_iov = (params->op_attr_mask & UCP_OP_ATTR_FIELD_DATATYPE) != 0;
    const ucp_dt_iov_t whole = {(void *)buffer, count}, *parts = is_iov ? buffer : &whole;
    oriel_message_t *message = oriel_message_new(ORIEL_NETWORK_MESSAGE_MAX);
    for (size_t i = 0; i < (is_iov ? count : 1); message->length += (int64_t)parts[i++].length)
        memcpy(message->data + message->length, parts[i].buffer, parts[i].length);
    ucs_list_add_tail(&in_flight, &message->link);
    return NULL;
}

static ucs_status_t mem_map(ucp_context_h context, const ucp_mem_map_params_t *params,
                            ucp_mem_h *handle)
{
    (void)context;
    static size_t next;
    registration_t *registration;
    do
        registration = &registrations[next++ % REGISTRATIONS];
    while (registration->is_live);
    uint64_t start = (uintptr_t)params->address;
    *registration = (registration_t){start, start + params->length, true};
    *handle = (ucp_mem_h)registration;
    rig.registrations++;
    return UCS_OK;
}

static ucs_status_t mem_unmap(ucp_context_h context, ucp_mem_h handle)
{
    (void)context;
    ((registration_t *)handle)->is_live = false;
    rig.registrations--;
    return UCS_OK;
}

/* An rkey is its registration's address. */
static ucs_status_t rkey_pack(ucp_context_h context, ucp_mem_h handle, void **packed,
                              size_t *length)
{
    (void)context;
    *length = sizeof(void *);
    *packed = memcpy(oriel_must(malloc(*length)), &handle, *length);
    return UCS_OK;
}

static ucs_status_t rkey_unpack(ucp_ep_h endpoint, const void *packed, ucp_rkey_h *rkey)
{
    (void)endpoint;
    *rkey = memcpy(oriel_must(malloc(sizeof(void *))), packed, sizeof(void *));
    return UCS_OK;
}

static void rkey_destroy(ucp_rkey_h rkey)
{
    free(rkey);
}

static ucs_status_ptr_t start_transfer(transfer_t start, ucp_rkey_h rkey)
{
    transfer_t *transfer = oriel_must(malloc(sizeof *transfer));
    *transfer = start;
    transfer->registration = rkey == NULL ? NULL : *(registration_t **)rkey;
    ucs_list_add_tail(&running, &transfer->link);
    rig.transfers_running++;
    return transfer;
}

static ucs_status_ptr_t put(ucp_ep_h endpoint, const void *buffer, size_t bytes, uint64_t remote,
                            ucp_rkey_h rkey, const ucp_request_param_t *params)
{
    (void)endpoint;
    return start_transfer(
        (transfer_t){.params = *params, oriel_pointer((int64_t)remote), buffer, bytes, remote},
        rkey);
}

static ucs_status_ptr_t get(ucp_ep_h endpoint, void *buffer, size_t bytes, uint64_t remote,
                            ucp_rkey_h rkey, const ucp_request_param_t *params)
{
    (void)endpoint;
    return start_transfer(
        (transfer_t){.params = *params, buffer, oriel_pointer((int64_t)remote), bytes, remote},
        rkey);
}

static ucs_status_ptr_t atomic(ucp_ep_h endpoint, ucp_atomic_op_t code, const void *operand,
                               size_t count, uint64_t remote, ucp_rkey_h rkey,
                               const ucp_request_param_t *params)
{
    (void)endpoint;
    return start_transfer((transfer_t){.params = *params,
                                       params->reply_buffer,
                                       oriel_pointer((int64_t)remote),
                                       8 * count,
                                       remote,
                                       .operand = operand,
                                       .code = code},
                          rkey);
}

static void apply_atomic(const transfer_t *transfer)
{
    uint64_t *word = (void *)transfer->from, *reply = transfer->to;
    bool swaps = transfer->code == UCP_ATOMIC_OP_CSWAP;
    if (swaps && rig.rival_additions > 0)
        ++*word, rig.rival_additions--;
    uint64_t old = *word;
    *word = !swaps ? old + *transfer->operand : old == *transfer->operand ? *reply : old;
    *reply = old;
}

static ucs_status_ptr_t flush(ucp_ep_h endpoint, const ucp_request_param_t *params)
{
    (void)endpoint;
    return start_transfer((transfer_t){.params = *params}, NULL);
}

static void end_transfer(transfer_t *transfer)
{
    const registration_t *opened = transfer->registration;
    if (opened != NULL) {
        if (!opened->is_live || transfer->remote < opened->start ||
            transfer->remote + transfer->bytes > opened->end)
            oriel_die("a transfer left the memory that its rkey opens");
        if (transfer->operand != NULL)
            apply_atomic(transfer);
        else
            memcpy(transfer->to, transfer->from, transfer->bytes);
    }
    rig.transfers_running--;
    transfer->params.cb.send(transfer, UCS_OK, transfer->params.user_data);
}

void rig_dispatch(const char *message, int64_t length)
{
    rig.messages++;
    oriel_engine_lock();
    oriel_dispatch(message, length);
    oriel_engine_unlock();
}

static void empty_inbox(oriel_inbox_t *inbox)
{
    uint32_t length;
    for (const char *data; (data = oriel_inbox_front(inbox, &length)) != NULL;
         oriel_inbox_pop(inbox))
        ucs_list_add_tail(&in_flight, &oriel_message_copy(data, length, length)->link);
}

static oriel_message_t *next_message(void)
{
    empty_inbox(&target_mailbox.inbox);
    empty_inbox(&oriel_self.mailbox->inbox);
    return oriel_message_pop(&in_flight);
}

/* Messages go first, as they may on a real network, where they can overtake transfers. */
void rig_run(void)
{
    for (;;) {
        oriel_message_t *message = next_message();
        if (message != NULL) {
            ((oriel_header_t *)(void *)message->data)->window ^= 1;
            rig_dispatch(message->data, message->length);
            oriel_message_free(message);
        } else if (ucs_list_is_empty(&running)) {
            return;
        } else {
            oriel_engine_lock();
            end_transfer(ucs_list_extract_head(&running, transfer_t, link));
            oriel_engine_unlock();
        }
    }
}

void rig_discard(void)
{
    for (oriel_message_t *message; (message = next_message()) != NULL;)
        oriel_message_free(message);
}

static oriel_status_t fail(oriel_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rig.failure, sizeof rig.failure, format, arguments);
    va_end(arguments);
    return status;
}

static void note(oriel_log_level_t level, const char *format, ...)
{
    (void)level;
    rig.dropped += strncmp(format, "dropped", strlen("dropped")) == 0;
}

static void progress(void)
{
    rig.waits++;
    rig_run();
}

__attribute__((noreturn)) static void stop(const char *text)
{
    fprintf(stderr, "%s\n", text);
    abort();
}

static void start_device(void)
{
    static const oriel_host_t host = {sizeof host, fail, note, progress, stop, NULL, NULL, NULL};
    static oriel_addresses_t addresses;
    if (oriel_device_v1.MPID_Init(&host, NULL) != ORIEL_OK)
        stop(rig.failure);
    oriel_ucp = (oriel_ucp_t){.am_send_nbx = am_send,
                              .atomic_op_nbx = atomic,
                              .ep_flush_nbx = flush,
                              .ep_rkey_unpack = rkey_unpack,
                              .get_nbx = get,
                              .mem_map = mem_map,
                              .mem_unmap = mem_unmap,
                              .put_nbx = put,
                              .request_free = free,
                              .rkey_buffer_release = free,
                              .rkey_destroy = rkey_destroy,
                              .rkey_pack = rkey_pack,
                              .release = 122};
    for (int i = 0; i < 2 * RIG_PLACES; i++) {
        oriel_process_t *process = &processes[i / 2][i % 2];
        process->info = (oriel_process_info_t){.uid = (uint64_t)i + 1, .pid = getpid()};
        process->is_neighbour = i / 2 <= RIG_PRIVATE;
        if (process->is_neighbour)
            process->mailbox = i % 2 == 0 ? oriel_self.mailbox : &target_mailbox;
        process->addresses = &addresses;
        process->copy = ORIEL_WORKS;
        process->rdma = i / 2 >= RIG_RDMA ? ORIEL_WORKS : ORIEL_FAILS;
        process->has_atomics = true;
        ucs_list_head_init(&process->backlog);
        ucs_list_head_init(&process->watched);
        for (int side = 0; side < ORIEL_SIDES; side++) {
            process->endpoints[side] = (ucp_ep_h)process;
            ucs_list_head_init(&process->sending[side]);
        }
    }
}

static oriel_dev_win_t *open_end(int rank, rig_place_t place, bool is_dynamic, int64_t bytes)
{
    oriel_dev_win_t *win = oriel_must(malloc(sizeof *win));
    *win = (oriel_dev_win_t){.flavor = is_dynamic ? ORIEL_DYNAMIC : ORIEL_CREATED,
                             .rank = rank,
                             .size = 2,
                             .has_card_atomics = place == RIG_ATOMICS && !is_dynamic,
                             .id = rank == 0 ? ORIGIN_ID : TARGET_ID,
                             .group = oriel_must(calloc(1, sizeof *win->group)),
                             .infos = oriel_must(calloc(2, sizeof *win->infos))};
    win->control = oriel_must(aligned_alloc(ORIEL_CACHE_LINE, sizeof *win->control));
    memset(win->control, 0, sizeof *win->control);
    win->extent = win->infos[0].extent = win->infos[1].extent =
        (oriel_extent_t){is_dynamic ? 0 : bytes, 1};
    win->infos[rank].control.address = oriel_address(win->control);
    win->control->memory.address = oriel_address(rig.memory);
    win->exposure.memory = (oriel_memory_t){oriel_address(rig.memory), &win->control->acc_locks};
    win->exposure.size = win->extent.size;
    win->exposure.regions = is_dynamic ? &win->control->regions : NULL;
    win->group->nodes = (oriel_node_tree_t){2, rank, 0, rank - 1, 1 - rank, {1}};
    oriel_table_put(&win->group->members, (uint64_t)rank, &oriel_self);
    oriel_table_put(&win->group->members, (uint64_t)!rank, &processes[place][!rank]);
    oriel_targets_init(win);
    oriel_engine_lock();
    oriel_dispatch_expect();
    oriel_dispatch_open(win);
    oriel_engine_unlock();
    return win;
}

void rig_open(rig_place_t place, bool is_dynamic, int64_t bytes)
{
    if (oriel_config.host == NULL)
        start_device();
    rig = (rig_t){.memory = oriel_must(calloc(1, (size_t)bytes))};
    rig.origin = open_end(0, place, is_dynamic, bytes);
    rig.target = open_end(1, place, is_dynamic, bytes);
    oriel_target_t *target = oriel_target_make(rig.origin, 1);
    if (place > RIG_PRIVATE)
        return;
    target->control = rig.target->control;
    target->flags |= ORIEL_TARGET_MAPPED;
    target->view.base = oriel_address(rig.memory);
    target->view.size = place == RIG_MAPPED ? target->size : 0;
    /* The target seems to be waiting in MPI from now on. */
    target_mailbox.heartbeat = INT64_MAX;
}

static void close_end(oriel_dev_win_t *win)
{
    oriel_engine_lock();
    oriel_dispatch_close(win);
    for (int i = 0; i < ORIEL_FLUSHED_PROTOS; i++)
        oriel_flushed_protos[i]->cleanup(win);
    oriel_targets_destroy(win);
    oriel_engine_unlock();
    oriel_regions_destroy(&win->control->regions);
    oriel_states_free(&win->states);
    oriel_table_clear(&win->group->members, NULL);
    free(win->group);
    free(win->infos);
    free(win->control);
    free(win);
}

void rig_close(void)
{
    rig_discard();
    close_end(rig.origin);
    close_end(rig.target);
    free(rig.memory);
}
