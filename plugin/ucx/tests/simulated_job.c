#include "simulated_job.h"

#include "api/agreement.h"
#include "route/dispatch.h"
#include "wireup/directory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ADDRESS_BYTES = 224 }; /* of a worker, about as with TCP and shared memory */

typedef struct card {
    oriel_contact_t contact;
    oriel_addresses_t head;
    char addresses[ORIEL_SIDES][ADDRESS_BYTES];
} card_t;

job_t job;

static UCS_LIST_HEAD(in_flight); /* to the real rank, under the engine's lock */
static uint64_t group_id;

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

static card_t card_of(int rank)
{
    uint64_t uid = rank == job.rank ? oriel_config.uid : (uint64_t)rank + 1;
    return (card_t){.contact = {.uid = uid, .node = uid, .pid = rank},
                    .head = {uid, {ADDRESS_BYTES, ADDRESS_BYTES}, 0}};
}

static void post(oriel_header_t header, const void *body, size_t size)
{
    int64_t length = (int64_t)(sizeof header + size);
    oriel_message_t *message = oriel_message_copy(&header, sizeof header, length);
    memcpy(message->data + sizeof header, body, size);
    message->length = length;
    ucs_list_add_tail(&in_flight, &message->link);
}

static void post_card(int whose, oriel_card_use_t use, uint64_t mark)
{
    card_t card = card_of(whose);
    post((oriel_header_t){group_id, mark, whose, ORIEL_KIND_CARD, 0, use}, &card, sizeof card);
}

static void deliver(void)
{
    oriel_engine_lock();
    for (oriel_message_t *message; (message = oriel_message_pop(&in_flight)) != NULL;) {
        job.network_bytes += message->length;
        oriel_dispatch(message->data, message->length);
        oriel_message_free(message);
    }
    oriel_engine_unlock();
}

void job_look_up(int asker, int target)
{
    int64_t before = job.messages_sent;
    oriel_engine_lock();
    post_card(asker, ORIEL_CARD_LOOKUP, (uint64_t)target);
    oriel_engine_unlock();
    deliver();
    job_require(job.messages_sent == before + 1, "a lookup is passed on or answered");
}

static bool is_finger(int from, int to)
{
    return __builtin_popcount((unsigned)oriel_rank_at(to, -from, job.size)) == 1;
}

static void follow_lookup(int at, int asker, int target)
{
    int64_t hops = 1;
    job_require(is_finger(job.rank, at), "a lookup leaves for a finger");
    for (int next; at != target; at = next, hops++) {
        next = oriel_directory_next_hop(at, target, job.size);
        job_require(is_finger(at, next) && hops < 32, "a lookup goes from finger to finger");
    }
    job.longest_lookup = oriel_max(job.longest_lookup, hops);
    if (asker == job.rank)
        post_card(target, ORIEL_CARD_ANSWER, 0);
}

static void take_card(int to, oriel_header_t header, const char *body)
{
    card_t card;
    memcpy(&card, body, sizeof card);
    job_require(card.head.uid == card_of(header.rank).head.uid, "a card is that of its rank");
    group_id = header.window;
    if (header.extra == ORIEL_CARD_LOOKUP)
        follow_lookup(to, header.rank, (int)header.mark);
    if (header.extra != ORIEL_CARD_FINGER)
        return;
    int64_t distance = (header.mark % 2 == 0 ? 1 : -1) * (INT64_C(1) << header.mark / 2);
    job_require(header.rank == oriel_rank_at(to, distance, job.size), "a rank gets its finger");
    post_card(oriel_rank_at(job.rank, distance, job.size), ORIEL_CARD_FINGER, header.mark);
}

/* The linker puts these two in the place of the network's. */
oriel_status_t __wrap_oriel_farlink_start(int ranks, oriel_receive_fn *receive)
{
    (void)ranks, (void)receive;
    static card_t own;
    own = card_of(job.rank);
    oriel_self.addresses = &own.head;
    return ORIEL_OK;
}

void __wrap_oriel_farlink_send(oriel_process_t *process, oriel_side_t side,
                               oriel_message_t *message)
{
    oriel_header_t header;
    memcpy(&header, message->data, sizeof header);
    int to = (int)process->contact.pid;
    job_require(process->addresses != NULL, "a message has an address");
    job.messages_sent++;
    job.endpoints += process->sent[side]++ == 0;
    oriel_header_t answer = {header.window, header.mark, to, header.kind, 0, header.extra};
    oriel_extent_t extent = {job_window_size(to), 1};
    if (header.kind == ORIEL_KIND_CARD) {
        take_card(to, header, message->data + sizeof header);
    } else if (header.kind == ORIEL_KIND_ARRIVAL) {
        answer.rank = oriel_rank_at(job.rank, -(INT64_C(1) << header.extra), job.size);
        post(answer, "", 0);
    } else if (header.kind == ORIEL_KIND_EXTENT) {
        post(answer, &extent, sizeof extent);
    } else if ((header.flags & ORIEL_FLAG_ACK) != 0) {
        post((oriel_header_t){header.window, header.mark, to, .kind = ORIEL_KIND_REPLY}, "", 0);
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
        card_t card = card_of(job.rank - 1);
        uint32_t pieces[sizeof card / sizeof(uint32_t)];
        job_require(count * sizeof *pieces == sizeof card, "a scan carries one card");
        memcpy(pieces, &card, sizeof card);
        for (size_t i = 0; i < count; i++)
            words[i] = (int64_t)(job.rank - 1) << 32 | pieces[i];
    } else if (count * sizeof *words == sizeof(oriel_proposal_t)) {
        oriel_proposal_t *all = (oriel_proposal_t *)words;
        all->terms.id = job.collectives << 8 | ORIEL_WINDOW_ID_BIT;
        all->terms.size = (oriel_span_t){job_window_size((int)oriel_min(job.size, 1000) - 1),
                                         ~job_window_size(0)};
        all->bid.node = (oriel_span_t){INT64_MAX, INT64_MAX};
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

const oriel_host_t job_host = {sizeof job_host, fail, note, deliver, stop, maximize};
