#include "simulated_job.h"

#include "api/agreement.h"
#include "api/dispatch.h"
#include "lock/global_switch.h"
#include "transport/wire.h"
#include "wireup/group.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ADDRESS_BYTES = 224 }; /* of a worker, about as with TCP and shared memory */

typedef struct entry {
    oriel_address_entry_t head;
    oriel_addresses_t lengths;
    char addresses[ORIEL_SIDES][ADDRESS_BYTES];
} entry_t;

/* As it travels round the ring. */
typedef struct item {
    int64_t rank;
    entry_t entry;
} item_t;

job_t job;

static UCS_LIST_HEAD(in_flight); /* to the real rank, under the engine's lock */
static uint64_t group_id;
static int next_to_arrive = -1; /* the first rank whose entry has yet to come, once they may */

void job_require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "with %d ranks, it is not so that %s\n", job.size, what);
    _Exit(1);
}

int64_t job_window_size(int rank)
{
    return 64 + (job.sizes_differ ? 8 * (rank % 1000) : 0);
}

/* The nodes start at rank 0, and again after the real rank. */
static int leader_of(int rank)
{
    int first = rank < job.rank ? 0 : job.rank + 1;
    return rank == job.rank ? rank : rank - (rank - first) % JOB_NODE_RANKS;
}

static entry_t entry_of(int rank)
{
    uint64_t uid = rank == job.rank ? oriel_config.uid : (uint64_t)rank + 1;
    return (entry_t){.head.info = {.uid = uid, .node = (uint64_t)leader_of(rank), .pid = rank},
                     .lengths = {uid, {ADDRESS_BYTES, ADDRESS_BYTES}, 0}};
}

static void post(oriel_header_t header, const void *body, size_t size)
{
    int64_t length = (int64_t)(sizeof header + size);
    oriel_message_t *message = oriel_message_copy(&header, sizeof header, length);
    memcpy(message->data + sizeof header, body, size);
    message->length = length;
    ucs_list_add_tail(&in_flight, &message->link);
}

static void post_next_node(void)
{
    static item_t items[JOB_NODE_RANKS];
    int leader = next_to_arrive, count = 0;
    for (; next_to_arrive < job.size && leader_of(next_to_arrive) == leader; next_to_arrive++)
        items[count++] = (item_t){next_to_arrive, entry_of(next_to_arrive)};
    post((oriel_header_t){group_id, 0, leader, .kind = ORIEL_MSG_ADDRESSES}, items,
         count * sizeof *items);
    next_to_arrive += next_to_arrive == job.rank;
}

static void deliver(void)
{
    oriel_engine_lock();
    if (next_to_arrive >= 0 && next_to_arrive < job.size)
        post_next_node();
    for (oriel_message_t *message; (message = oriel_message_pop(&in_flight)) != NULL;) {
        job.network_bytes += message->length;
        oriel_dispatch(message->data, message->length);
        oriel_message_free(message);
    }
    oriel_engine_unlock();
}

static void take_entries(int to, oriel_header_t header, const oriel_message_t *message)
{
    job_require(to == leader_of(job.rank - 1), "entries go to the leader before");
    job_require(header.rank != to, "entries stop before they are back at their own node");
    for (size_t at = sizeof header; at < (size_t)message->length; at += sizeof(item_t)) {
        item_t item;
        memcpy(&item, message->data + at, sizeof item);
        job_require(item.entry.head.info.uid == entry_of((int)item.rank).head.info.uid,
                    "an entry is that of its rank");
        job.entries_sent++;
    }
    group_id = header.window;
    next_to_arrive = (int)oriel_max(next_to_arrive, 0);
}

/* No other rank holds a lock, so a switch of the global lock succeeds at once. */
static void answer_switch(oriel_header_t answer)
{
    oriel_switch_op_t op = answer.extra;
    if (op == ORIEL_SWITCH_OPEN)
        return;
    answer.extra = op == ORIEL_SWITCH_WANT    ? ORIEL_SWITCH_CLOSE
                   : op == ORIEL_SWITCH_CLOSE ? ORIEL_SWITCH_CLOSED
                                              : ORIEL_SWITCH_OPEN;
    answer.value = op == ORIEL_SWITCH_CLOSED ? ORIEL_LOCK_SHARED : ORIEL_SECOND;
    post(answer, "", 0);
}

/* The linker puts these four in the place of the network's. */
bool __wrap_oriel_ucp_plan(int rank, oriel_network_plan_t *plan, oriel_reason_t *reason)
{
    (void)rank, (void)plan, (void)reason;
    return true;
}

bool __wrap_oriel_ucp_try_connect(oriel_wait_t *wait, oriel_process_t *process,
                                  oriel_reason_t *reason)
{
    (void)wait, (void)reason;
    job_require(process->info.pid == leader_of(job.rank - 1),
                "only the ring's connection is tried");
    return true;
}

bool __wrap_oriel_ucp_start(int ranks, const oriel_network_plan_t *plan, oriel_reason_t *reason)
{
    (void)ranks, (void)plan, (void)reason;
    static entry_t own;
    own = entry_of(job.rank);
    oriel_self.addresses = &own.lengths;
    return true;
}

void __wrap_oriel_ucp_send(oriel_process_t *process, oriel_side_t side, oriel_message_t *message)
{
    oriel_header_t header;
    memcpy(&header, message->data, sizeof header);
    int to = (int)process->info.pid;
    job_require(process->addresses != NULL, "a message has an address");
    job.messages_sent++;
    job.endpoints += process->sent[side]++ == 0;
    oriel_header_t answer = {header.window, header.value, to, header.kind, 0, header.extra};
    oriel_extent_t extent = {job_window_size(to), 1};
    if (header.kind == ORIEL_MSG_ADDRESSES) {
        take_entries(to, header, message);
    } else if (header.kind == ORIEL_MSG_BARRIER) {
        answer.rank = oriel_rank_at(job.rank, -(INT64_C(1) << header.extra), job.size);
        post(answer, "", 0);
    } else if (header.kind == ORIEL_MSG_EXTENT) {
        answer.extra = 0; /* it wants no answer in turn */
        post(answer, &extent, sizeof extent);
    } else if (header.kind == ORIEL_MSG_LOCK_SWITCH) {
        answer_switch(answer);
    } else if ((header.flags & ORIEL_BATCH_ACK) != 0) {
        post((oriel_header_t){header.window, header.value, to, .kind = ORIEL_MSG_BATCH_REPLY}, "",
             0);
    }
    oriel_message_free(message);
}

/* Where the other ranks say the same as the real one, its words are the maximum already. */
static bool maximize(const oriel_comm_t *comm, oriel_scope_t scope, int64_t *words, size_t count)
{
    (void)comm;
    job.collectives++;
    job.host_bytes += (int64_t)(count * sizeof *words);
    if (scope == ORIEL_SCOPE_BELOW) {
        int leader = leader_of(job.rank - 1);
        entry_t entry = entry_of(leader);
        uint32_t vectors[sizeof entry / sizeof(uint32_t)];
        job_require(count * sizeof *vectors == sizeof entry, "a scan carries one entry");
        memcpy(vectors, &entry, sizeof entry);
        for (size_t i = 0; i < count; i++)
            words[i] = (int64_t)leader << 32 | vectors[i];
    } else if (count * sizeof *words == sizeof(oriel_creation_info_t)) {
        oriel_creation_info_t *all = (oriel_creation_info_t *)words;
        all->id = (int64_t)(oriel_mix(oriel_config.uid + job.collectives) | ORIEL_WINDOW_ID_BIT);
        all->size = (oriel_minmax_t){job_window_size((int)oriel_min(job.size, 1000) - 1),
                                     ~job_window_size(0)};
        all->group.node = (oriel_minmax_t){INT64_MAX, INT64_MAX};
    }
    return true;
}

static void allgather(void *context, const void *mine, void *all, size_t bytes)
{
    (void)context, (void)mine, (void)all, (void)bytes;
    job_require(false, "a window needs no allgather");
}

static bool finished(void *context)
{
    (void)context;
    return true;
}

oriel_comm_t job_comm(void)
{
    return (oriel_comm_t){job.rank, job.size, NULL, allgather, finished};
}

static oriel_status_t fail(oriel_status_t status, const char *format, ...)
{
    (void)format;
    return status;
}

static void note(oriel_log_level_t level, const char *format, ...)
{
    if (level > ORIEL_LOG_WARN)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    job_require(false, "the device has nothing to warn of");
}

__attribute__((noreturn)) static void stop(const char *text)
{
    fprintf(stderr, "%s\n", text);
    _Exit(1);
}

const oriel_host_t job_host = {sizeof job_host, fail, note, deliver, stop, maximize, NULL, NULL};
