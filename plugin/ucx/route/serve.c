#include "route/serve.h"

#include "base/engine.h"
#include "fabric/link.h"
#include "route/lock_service.h"
#include "route/records.h"

void oriel_serve_drop(const char *what, int rank)
{
    static bool has_warned;
    oriel_log(has_warned ? ORIEL_LOG_DEBUG : ORIEL_LOG_WARN, "dropped %s that names rank %d", what,
              rank);
    has_warned = true;
}

static bool apply(oriel_dev_win_t *win, int origin, const char *records, int64_t length,
                  oriel_reply_t *reply)
{
    oriel_exposure_begin_serving(&win->exposure);
    uint64_t refusing = oriel_table_count(&win->refusing) == 0
                            ? 0
                            : (uintptr_t)oriel_table_take(&win->refusing, (uint64_t)origin);
    bool is_valid = oriel_records_apply(&win->exposure, oriel_group_member(win->group, origin),
                                        records, (size_t)length, &refusing, reply);
    if (refusing != 0)
        oriel_table_put(&win->refusing, (uint64_t)origin, oriel_pointer((int64_t)refusing));
    /* The reply may prompt a third party, or a network card, to read what was written. */
    atomic_thread_fence(memory_order_release);
    return is_valid;
}

void oriel_serve_batch(oriel_dev_win_t *win, oriel_header_t header, const char *records,
                       int64_t length)
{
    oriel_process_t *origin = oriel_group_member(win->group, header.rank);
    int64_t chunk_bytes = (int64_t)header.extra * ORIEL_WIRE_UNIT;
    int64_t capacity = (int64_t)sizeof header + chunk_bytes + ORIEL_REFUSAL_BYTES;
    if (capacity >
        (oriel_link_is_near(origin) ? ORIEL_INBOX_MESSAGE_MAX : ORIEL_NETWORK_MESSAGE_MAX)) {
        oriel_serve_drop("a batch that asks for too much", header.rank);
        return;
    }
    oriel_engine_note_request();
    oriel_message_t *message = oriel_message_new(capacity);
    char *chunks = message->data + sizeof header;
    oriel_reply_t reply = {chunks, chunks + chunk_bytes, NULL};
    if (!apply(win, header.rank, records, length, &reply))
        oriel_serve_drop("the rest of a malformed batch", header.rank);

    oriel_hold_t hold = header.flags & ORIEL_FLAG_UNLOCK;
    if (hold != ORIEL_HOLD_NONE && !oriel_lock_service_release(win, hold))
        oriel_serve_drop("the release of a lock that is not held", header.rank);
    if ((header.flags & ORIEL_FLAG_COMPLETE) != 0)
        atomic_fetch_add(&win->control->completions, 1);
    if ((header.flags & ORIEL_FLAG_ACK) == 0 && reply.next == chunks) {
        oriel_message_free(message);
        return;
    }
    header = (oriel_header_t){win->id, header.mark, win->rank, .kind = ORIEL_KIND_REPLY};
    memcpy(message->data, &header, sizeof header);
    message->length = reply.next - message->data;
    oriel_link_send(origin, ORIEL_SERVICE, message, NULL);
}
