#include "wireup/exchange.h"

#include "transport/transport.h"
#include "transport/wire.h"
#include "wireup/collective.h"

#include <stdlib.h>
#include <string.h>

/* A message has a header with the rank of the writer that wrote it, and then items. Each item is a
 * rank, as an int64_t, and its entry. */
typedef struct writer {
    oriel_group_t *group;
    int64_t item_size;
    oriel_process_t *previous;
    int previous_rank;
    ucs_list_link_t received;
} writer_t;

static oriel_table_t writers; /* by group id, during an exchange */

/* Gives the entry of the writer before this rank, or of the last, for the caller to free. The host
 * has only a maximum, so each word has four bytes of an entry below the rank that it is from. */
static void *find_previous(oriel_wait_t *wait, const oriel_comm_t *comm, const oriel_group_t *group,
                           bool is_writer, int *rank)
{
    size_t stride = group->addresses.stride, count = stride / sizeof(uint32_t);
    uint32_t *entry = oriel_must(malloc(stride));
    int64_t *below = oriel_must(calloc(2 * count, sizeof *below)), *last = below + count;
    memcpy(entry, oriel_address_table_at(&group->addresses, comm->rank), stride);
    for (size_t i = 0; i < count; i++)
        below[i] = last[i] = is_writer ? (int64_t)comm->rank << 32 | entry[i] : -1;
    oriel_exscan_max(wait, comm, below, count * sizeof *below);
    oriel_allreduce_max(wait, comm, last, count * sizeof *last);
    const int64_t *previous = comm->rank == 0 || below[0] < 0 ? last : below;
    for (size_t i = 0; i < count; i++)
        entry[i] = (uint32_t)previous[i];
    *rank = (int)(previous[0] >> 32);
    free(below);
    return entry;
}

static void pass_on(const writer_t *writer, oriel_message_t *message)
{
    oriel_lookup_traffic.messages_sent++;
    oriel_transport_send(writer->previous, ORIEL_ORIGIN, message, NULL);
}

/* The only entries in the table so far are this node's, and there are `count` of them. */
static void send_own_entries(const writer_t *writer, int64_t count)
{
    const oriel_group_t *group = writer->group;
    oriel_header_t header = {group->id, .rank = group->rank, .kind = ORIEL_MSG_ADDRESSES};
    int64_t most = (ORIEL_INBOX_MESSAGE_MAX - (int64_t)sizeof header) / writer->item_size;
    for (int64_t rank = 0; count > 0; count -= most) {
        int64_t length = (int64_t)sizeof header + oriel_min(count, most) * writer->item_size;
        oriel_message_t *message = oriel_message_copy(&header, sizeof header, length);
        for (; message->length < length; rank++) {
            const oriel_address_entry_t *entry =
                oriel_address_table_at(&group->addresses, (int)rank);
            if (entry->info.uid == 0)
                continue;
            memcpy(mempcpy(message->data + message->length, &rank, sizeof rank), entry,
                   group->addresses.stride);
            message->length += writer->item_size;
        }
        pass_on(writer, message);
    }
}

/* Copies a message's entries into the table, passes it on, and returns how many were new. */
static int store_entries(const writer_t *writer, oriel_message_t *message)
{
    const oriel_address_table_t *table = &writer->group->addresses;
    oriel_header_t header;
    memcpy(&header, message->data, sizeof header);
    int stored = 0;
    for (int64_t at = sizeof header, rank; at + writer->item_size <= message->length;
         at += writer->item_size) {
        memcpy(&rank, message->data + at, sizeof rank);
        if (rank < 0 || rank >= table->size || oriel_address_table_at(table, (int)rank)->info.uid)
            continue;
        memcpy(oriel_address_table_at(table, (int)rank), message->data + at + sizeof rank,
               table->stride);
        stored++;
    }
    if (header.rank != writer->previous_rank)
        pass_on(writer, message);
    else
        oriel_message_free(message);
    return stored;
}

static void fill(oriel_wait_t *wait, writer_t *writer)
{
    const oriel_group_t *group = writer->group;
    int known = oriel_address_table_sharers(&group->addresses);
    send_own_entries(writer, known);
    while (known < group->size) {
        oriel_message_t *message = oriel_message_pop(&writer->received);
        if (message != NULL)
            known += store_entries(writer, message);
        else
            oriel_wait_step_locked(wait, "the addresses of other nodes", -1);
    }
}

oriel_status_t oriel_exchange_addresses(oriel_wait_t *wait, const oriel_comm_t *comm,
                                        oriel_group_t *group, bool is_writer)
{
    writer_t writer = {group, .item_size = (int64_t)(sizeof(int64_t) + group->addresses.stride)};
    ucs_list_head_init(&writer.received);
    void *previous = find_previous(wait, comm, group, is_writer, &writer.previous_rank);
    oriel_reason_t reason = {0};
    oriel_engine_lock();
    oriel_table_put(&writers, group->id, &writer);
    if (is_writer) {
        writer.previous = oriel_group_process(group, previous);
        oriel_ucp_try_connect(wait, writer.previous, &reason);
    }
    oriel_engine_unlock();
    free(previous);
    oriel_status_t status = oriel_agree_on_reason(wait, comm, &reason);

    oriel_engine_lock();
    if (status == ORIEL_OK && is_writer)
        fill(wait, &writer);
    oriel_table_take(&writers, group->id);
    for (oriel_message_t *message; (message = oriel_message_pop(&writer.received)) != NULL;)
        oriel_message_free(message);
    oriel_engine_unlock();
    oriel_allreduce_or(wait, comm, false); /* the other ranks wait here for their writer */
    return status;
}

bool oriel_exchange_receive(uint64_t group, const char *message, int64_t length)
{
    writer_t *writer = oriel_table_get(&writers, group);
    if (writer == NULL)
        return false;
    oriel_lookup_traffic.bytes_received += length;
    ucs_list_add_tail(&writer->received, &oriel_message_copy(message, length, length)->link);
    return true;
}
