#include "win/window.h"

#include "transport/transport.h"

#include <inttypes.h>
#include <stdlib.h>

oriel_table_t oriel_windows;
int64_t oriel_process_messages;

#define DESCRIBE(kind, name, is_reply) {name, is_reply},
static const struct {
    const char *name;
    bool is_reply;
} kinds[] = {ORIEL_MESSAGE_KINDS(DESCRIBE)};

const char *oriel_message_kind_name(oriel_message_kind_t kind)
{
    return kinds[kind].name;
}

bool oriel_message_kind_is_reply(oriel_message_kind_t kind)
{
    return kinds[kind].is_reply;
}

void oriel_win_send_message(oriel_dev_win_t *win, int rank, oriel_process_t *process,
                            oriel_header_t header, oriel_message_t *message,
                            oriel_completion_t *completion)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    assert(rank != win->rank);
    bool is_reply = kinds[header.kind].is_reply;
    int64_t bytes = message->length + (int64_t)message->parts[1].iov_len;
    header.window = win->id;
    header.rank = win->rank;
    memcpy(message->data, &header, sizeof header);
    if (!is_reply && header.kind != ORIEL_MSG_EXTENT) {
        oriel_process_messages++;
        win->stats.messages++;
        win->stats.message_bytes += bytes;
    }
    oriel_trace("window %08" PRIx32 ": to rank %d by %s: %s %" PRIu64 ", flags %#x, %" PRId64
                " bytes",
                (uint32_t)win->id, rank, oriel_transport_is_shm(process) ? "shared memory" : "UCX",
                kinds[header.kind].name, header.value, header.flags, bytes);
    oriel_transport_send(process, is_reply ? ORIEL_SERVICE : ORIEL_ORIGIN, message, completion);
}

void oriel_win_send(oriel_dev_win_t *win, int rank, oriel_header_t header, const void *payload,
                    int64_t length, oriel_completion_t *completion)
{
    oriel_message_t *message = oriel_message_new((int64_t)sizeof header + length);
    message->length = (int64_t)sizeof header + length;
    if (length > 0)
        memcpy(message->data + sizeof header, payload, (size_t)length);
    oriel_win_send_message(win, rank, oriel_group_member(win->group, rank), header, message,
                           completion);
}

void *oriel_state_make(oriel_states_t *states, oriel_state_owner_t owner, size_t size)
{
    void *state = oriel_state_of(states, owner);
    if (state != NULL)
        return state;
    void *made = oriel_must(calloc(1, size));
    if (atomic_compare_exchange_strong(&states->of[owner], &state, made))
        return made;
    free(made);
    return state;
}

void oriel_states_free(oriel_states_t *states)
{
    for (int owner = 0; owner < ORIEL_STATE_OWNERS; owner++)
        free(oriel_state_of(states, (oriel_state_owner_t)owner));
}

bool oriel_exposure_may_be_on_gpu(const oriel_exposure_t *exposure, const oriel_vector_t *vector)
{
    oriel_region_t region;
    int64_t low, high;
    return oriel_exposure_has_gpu(exposure) &&
           (exposure->regions == NULL || !oriel_vector_span(vector, &low, &high) ||
            oriel_regions_find(exposure->regions, NULL, low, &region) != ORIEL_LOOKUP_FOUND ||
            region.segment == ORIEL_SEGMENT_GPU || high > region.end);
}
