#include "wireup/directory.h"

#include "fabric/link.h"
#include "wireup/neighbour.h"

#include <string.h>

enum { CARD_MAX = ORIEL_INBOX_MESSAGE_MAX - sizeof(oriel_header_t), FINGERS_MAX = 64 };

oriel_traffic_t oriel_directory_traffic;

size_t oriel_card_write(const oriel_process_t *process, char *card)
{
    size_t size = oriel_addresses_size(process->addresses);
    if (card != NULL)
        memcpy(mempcpy(card, &process->contact, sizeof process->contact), process->addresses, size);
    return sizeof process->contact + size;
}

/* The process that a card describes, or NULL. */
static oriel_process_t *read_card(const char *card, size_t size)
{
    oriel_contact_t contact;
    if (size < sizeof contact)
        return NULL;
    memcpy(&contact, card, sizeof contact);
    oriel_process_t *process = oriel_neighbour_meet_locked(&contact);
    return oriel_process_learn_addresses(process, card + sizeof contact, size - sizeof contact)
               ? process
               : NULL;
}

static void transmit(oriel_group_t *group, int to, oriel_message_t *message)
{
    oriel_directory_traffic.messages_sent++;
    oriel_link_send(oriel_group_member(group, to), ORIEL_ORIGIN, message, NULL);
}

static void send_card(oriel_group_t *group, int to, int whose, oriel_card_use_t use, int mark)
{
    oriel_header_t header = {group->id, (uint64_t)mark, whose, ORIEL_KIND_CARD, 0, use};
    const oriel_process_t *process = oriel_group_member(group, whose);
    int64_t length = (int64_t)(sizeof header + oriel_card_write(process, NULL));
    oriel_message_t *message = oriel_message_copy(&header, sizeof header, length);
    message->length += (int64_t)oriel_card_write(process, message->data + sizeof header);
    transmit(group, to, message);
}

/* Fingers 2k and 2k + 1 lie 2^k above and below. */
static int finger(const oriel_group_t *group, int number)
{
    int64_t distance = INT64_C(1) << number / 2;
    return oriel_rank_at(group->rank, number % 2 == 0 ? distance : -distance, group->size);
}

static void await_finger(oriel_wait_t *wait, const oriel_group_t *group, int number)
{
    while ((group->fingers >> number & 1) == 0)
        oriel_wait_step_locked(wait, "the address of a rank", finger(group, number));
}

/* Two fingers at the same distance are twice as far from each other, so this introduces them. */
void oriel_directory_build(oriel_wait_t *wait, oriel_group_t *group, const char *card, size_t size)
{
    oriel_engine_lock();
    oriel_header_t first = {group->id, 1, finger(group, 1), .extra = ORIEL_CARD_FINGER};
    if (!oriel_directory_receive(&first, card, size))
        oriel_die("rank %d sent a malformed address; is it the same version of Oriel?", first.rank);
    send_card(group, first.rank, group->rank, ORIEL_CARD_FINGER, 0);
    await_finger(wait, group, 0);
    for (int next = 2; INT64_C(1) << next / 2 < group->size; next += 2) {
        int above = finger(group, next - 2), below = finger(group, next - 1);
        send_card(group, below, above, ORIEL_CARD_FINGER, next);
        send_card(group, above, below, ORIEL_CARD_FINGER, next + 1);
        await_finger(wait, group, next);
        await_finger(wait, group, next + 1);
    }
    oriel_engine_unlock();
}

int oriel_directory_next_hop(int rank, int target, int size)
{
    int distance = oriel_rank_at(target, -rank, size);
    return oriel_rank_at(rank, INT64_C(1) << (31 - __builtin_clz((unsigned)distance)), size);
}

oriel_process_t *oriel_directory_find(oriel_wait_t *wait, oriel_group_t *group, int rank)
{
    oriel_engine_lock();
    oriel_process_t *process = oriel_group_member(group, rank);
    if (process == NULL)
        send_card(group, oriel_directory_next_hop(group->rank, rank, group->size), group->rank,
                  ORIEL_CARD_LOOKUP, rank);
    for (; process == NULL; process = oriel_group_member(group, rank))
        oriel_wait_step_locked(wait, "the address", rank);
    oriel_engine_unlock();
    return process;
}

/* A rank that only passes a lookup on keeps nothing of it. */
static bool forward(oriel_group_t *group, const oriel_header_t *header, const char *card,
                    size_t size)
{
    int next = oriel_directory_next_hop(group->rank, (int)header->mark, group->size);
    if (oriel_group_member(group, next) == NULL)
        return false;
    int64_t length = (int64_t)(sizeof *header + size);
    oriel_message_t *message = oriel_message_copy(header, sizeof *header, length);
    memcpy(message->data + sizeof *header, card, size);
    message->length = length;
    transmit(group, next, message);
    return true;
}

bool oriel_directory_receive(const oriel_header_t *header, const char *card, size_t size)
{
    oriel_group_t *group = oriel_table_get(&oriel_groups, header->window);
    if (group == NULL)
        return true; /* two threads asked, and one answer was enough */
    bool is_lookup = header->extra == ORIEL_CARD_LOOKUP;
    if (!group->has_network || header->rank < 0 || header->rank >= group->size ||
        header->rank == group->rank || size > CARD_MAX ||
        header->mark >= (uint64_t)(is_lookup ? group->size : FINGERS_MAX))
        return false;
    oriel_directory_traffic.bytes_received += (int64_t)(sizeof *header + size);
    if (is_lookup && (int)header->mark != group->rank)
        return forward(group, header, card, size);
    oriel_process_t *process = read_card(card, size);
    if (process == NULL)
        return false;
    if (header->extra == ORIEL_CARD_FINGER)
        group->fingers |= UINT64_C(1) << header->mark;
    if (oriel_table_get(&group->known, (uint64_t)header->rank) != NULL)
        return true;
    oriel_table_put(&group->known, (uint64_t)header->rank, process);
    if (is_lookup)
        send_card(group, header->rank, group->rank, ORIEL_CARD_ANSWER, 0);
    return true;
}
