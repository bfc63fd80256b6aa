#include "route/stream.h"

#include "fabric/link.h"

#include <stdlib.h>

enum {
    CREDIT = 2 << 20,       /* how far a stream may run ahead of its replies */
    UNSENT_MAX = 512 << 10, /* for one process, inside UCX */
    WHOLE = 512,            /* an operation this short is never split */
    RECORD_MAX = sizeof(oriel_record_t) + sizeof(oriel_shape_t) + ORIEL_WIRE_UNIT,
    REPLY_OVERHEAD =
        sizeof(oriel_header_t) + ORIEL_REFUSAL_BYTES + sizeof(oriel_chunk_t) + ORIEL_WIRE_UNIT
};

static oriel_peer_t *open_streams;

static void open_batch(oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    stream->batch = oriel_message_new(0);
    stream->batch->length = sizeof(oriel_header_t);
    stream->written += sizeof(oriel_header_t);
    stream->chunk_bytes = 0;
    stream->is_stale = false;
    stream->next_open = open_streams;
    stream->link_open = &open_streams;
    if (open_streams != NULL)
        open_streams->stream.link_open = &stream->next_open;
    open_streams = peer;
    oriel_duties.batches++;
    oriel_peer_set_pending(peer, true);
}

void oriel_stream_send(oriel_peer_t *peer, unsigned flags)
{
    oriel_stream_t *stream = &peer->stream;
    oriel_dev_win_t *win = peer->win;
    if (stream->batch == NULL)
        open_batch(peer);
    if (stream->written - stream->asked >= CREDIT / 4)
        flags |= ORIEL_FLAG_ACK;
    if ((flags & ORIEL_FLAG_ACK) != 0 || stream->chunk_bytes > 0) {
        stream->asked = stream->written;
        oriel_stream_await(stream, !oriel_link_uses_inbox(peer->process));
    }
    oriel_message_t *batch = stream->batch;
    oriel_header_t header = {win->id,
                             stream->written,
                             win->rank,
                             ORIEL_KIND_BATCH,
                             (uint8_t)(flags | stream->opening),
                             (uint16_t)(stream->chunk_bytes / ORIEL_WIRE_UNIT)};
    memcpy(batch->data, &header, sizeof header);
    oriel_win_count_message(win, batch->length);

    stream->batch = NULL;
    stream->opening = 0;
    *stream->link_open = stream->next_open;
    if (stream->next_open != NULL)
        stream->next_open->stream.link_open = stream->link_open;
    oriel_duties.batches--;
    oriel_link_send(peer->process, ORIEL_ORIGIN, batch);
}

void oriel_streams_send(bool only_stale)
{
    for (oriel_peer_t *peer = open_streams, *next; peer != NULL; peer = next) {
        next = peer->stream.next_open;
        if (!only_stale || peer->stream.is_stale)
            oriel_stream_send(peer, 0);
        else
            peer->stream.is_stale = true;
    }
}

static ORIEL_OUT_OF_LINE void throttle(oriel_wait_t *wait, oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    int64_t unsent_max = oriel_link_uses_inbox(peer->process) ? 0 : UNSENT_MAX;
    while (oriel_peek(&peer->process->unsent) > unsent_max)
        oriel_wait_step_locked(wait, "room for more messages", peer->rank);
    peer->win->counters.round_trips += stream->written - oriel_peek(&stream->answered) > CREDIT;
    while (stream->written - oriel_peek(&stream->answered) > CREDIT)
        oriel_wait_step_locked(wait, "earlier operations to be served", peer->rank);
}

/* Opens a batch with room for a record of at least WHOLE bytes each way, and returns the room. */
ORIEL_INLINE int64_t make_room(oriel_wait_t *wait, oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    for (;; oriel_stream_send(peer, 0)) {
        if (stream->batch == NULL) {
            if (oriel_peek(&peer->process->unsent) > 0 ||
                stream->written - oriel_peek(&stream->answered) > CREDIT)
                throttle(wait, peer);
            open_batch(peer);
        }
        int64_t room = stream->limit - oriel_max(stream->batch->length + RECORD_MAX,
                                                 stream->chunk_bytes + REPLY_OVERHEAD);
        if (ORIEL_LIKELY(room >= WHOLE))
            return room;
    }
}

/* Appends a record, and returns where its `sent` bytes of data go. */
ORIEL_INLINE char *append(oriel_stream_t *stream, oriel_record_t record, const oriel_piece_t *piece,
                          int64_t sent, int64_t fetched)
{
    oriel_message_t *batch = stream->batch;
    if (ORIEL_UNLIKELY(batch->length + RECORD_MAX + sent > batch->capacity)) {
        stream->batch = oriel_message_copy(batch->data, batch->length, stream->limit);
        oriel_message_free(batch);
        batch = stream->batch;
    }
    bool is_run = piece->rows == 1 && piece->length <= UINT32_MAX;
    record.start = piece->start;
    record.length = is_run ? (uint32_t)piece->length : 0;
    char *start = batch->data + batch->length, *data = mempcpy(start, &record, sizeof record);
    if (!is_run)
        data = mempcpy(data, &(oriel_shape_t){piece->length, piece->rows, piece->stride},
                       sizeof(oriel_shape_t));
    if (sent % ORIEL_WIRE_UNIT != 0)
        memset(data + sent, 0, ORIEL_WIRE_UNIT);
    int64_t length = data - start + oriel_round_up(sent, ORIEL_WIRE_UNIT);
    batch->length += length;
    stream->written += (uint64_t)length;
    if (fetched > 0) {
        int64_t chunk = (int64_t)sizeof(oriel_chunk_t) + oriel_round_up(fetched, ORIEL_WIRE_UNIT);
        stream->chunk_bytes += chunk;
        stream->fetched = stream->written += (uint64_t)chunk;
    }
    return data;
}

/* Only an accumulate's elements can have padding that must not be written. */
static oriel_kernel_fn *copier(oriel_record_t record)
{
    return oriel_kernels->reduce[record.type][ORIEL_OP_REPLACE];
}

ORIEL_INLINE void write_short(oriel_wait_t *wait, oriel_peer_t *peer, oriel_record_t record,
                              int64_t offset, const oriel_access_t *access)
{
    oriel_action_t action = record.action;
    int64_t bytes = access->bytes;
    int64_t sent =
        action == ORIEL_ACTION_SWAP ? 2 * bytes : bytes * oriel_action_sends(action, record.op);
    int64_t fetched = action == ORIEL_ACTION_KEY ? (int64_t)sizeof(oriel_grant_t)
                                                 : bytes * oriel_action_fetches(action);
    make_room(wait, peer);
    char *data =
        append(&peer->stream, record, &(oriel_piece_t){offset, bytes, 1, 0}, sent, fetched);
    if (sent > 0)
        oriel_copy(data, access->origin.address, bytes);
    if (action == ORIEL_ACTION_SWAP)
        oriel_copy(data + bytes, access->compare, bytes);
    if (fetched > 0)
        oriel_landing_expect(
            &peer->stream.landing,
            (oriel_site_t){{oriel_address(access->result.address), fetched, 1, 0}, copier(record)});
}

/* A refused operation must change no byte, so a target that alone knows its regions hears of the
 * whole range before any of the data. */
static void write_checks(oriel_wait_t *wait, oriel_peer_t *peer, int64_t offset,
                         const oriel_access_t *access)
{
    oriel_record_t record = {.action = ORIEL_ACTION_CHECK, .is_first = true};
    oriel_cursor_t target;
    oriel_piece_t piece;
    oriel_cursor_open(&target, &access->target, offset, access->bytes);
    for (int64_t left = access->bytes, taken;
         left > 0 && (taken = oriel_cursor_take(&target, 1, left, &piece)) > 0; left -= taken) {
        make_room(wait, peer);
        append(&peer->stream, record, &piece, 0, 0);
        record.is_first = false;
    }
}

static void pack(oriel_cursor_t *origin, char *data, int64_t bytes)
{
    oriel_piece_t piece;
    for (int64_t taken; bytes > 0 && (taken = oriel_cursor_take(origin, 1, bytes, &piece)) > 0;
         bytes -= taken, data += taken)
        oriel_kernels->copy(data, piece.length, oriel_pointer(piece.start), piece.stride,
                            piece.length, piece.rows);
}

static void expect(oriel_stream_t *stream, oriel_cursor_t *result, oriel_site_t site, int64_t bytes)
{
    for (int64_t taken; bytes > 0 && (taken = oriel_cursor_take(result, 1, bytes, &site.piece)) > 0;
         bytes -= taken)
        oriel_landing_expect(&stream->landing, site);
}

static ORIEL_OUT_OF_LINE void write_long(oriel_wait_t *wait, oriel_peer_t *peer,
                                         oriel_record_t record, int64_t offset,
                                         const oriel_access_t *access)
{
    bool sends = oriel_action_sends(record.action, record.op);
    bool fetches = oriel_action_fetches(record.action);
    int64_t bytes = access->bytes, element = oriel_type_sizes[record.type];
    if (peer->win->flavor == ORIEL_DYNAMIC) {
        write_checks(wait, peer, offset, access);
        record.is_first = false;
    }
    oriel_cursor_t target, origin, result;
    oriel_cursor_open(&target, &access->target, offset, bytes);
    if (sends)
        oriel_cursor_open(&origin, &access->origin, oriel_address(access->origin.address), bytes);
    if (fetches)
        oriel_cursor_open(&result, &access->result, oriel_address(access->result.address), bytes);
    for (int64_t taken; bytes > 0; bytes -= taken, record.is_first = false) {
        int64_t room = make_room(wait, peer);
        oriel_piece_t piece;
        taken =
            oriel_cursor_take(&target, 1, bytes <= room ? bytes : room - room % element, &piece);
        if (taken == 0)
            break;
        char *data = append(&peer->stream, record, &piece, sends ? taken : 0, fetches ? taken : 0);
        if (sends)
            pack(&origin, data, taken);
        if (fetches)
            expect(&peer->stream, &result, (oriel_site_t){.copy = copier(record)}, taken);
    }
}

/* The batch leaves at once unless others are in flight, behind which it can still fill up. */
static oriel_dev_request_t *add_request(oriel_peer_t *peer)
{
    oriel_stream_t *stream = &peer->stream;
    oriel_dev_request_t *request = oriel_must(malloc(sizeof *request));
    *request = (oriel_dev_request_t){.outstanding = 1, .rank = peer->rank, .mark = stream->fetched};
    *(stream->first_request == NULL ? &stream->first_request : &stream->last_request->next) =
        request;
    stream->last_request = request;
    if (oriel_peek(&stream->answered) >= stream->asked)
        oriel_stream_send(peer, 0);
    return request;
}

void oriel_stream_submit(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action,
                         int64_t offset, oriel_access_t *access)
{
    oriel_stream_t *stream = &peer->stream;
    bool has_type = action >= ORIEL_ACTION_ACCUMULATE && action <= ORIEL_ACTION_SWAP;
    oriel_record_t record = {(uint8_t)action, (uint8_t)oriel_action_op(action, access),
                             has_type ? (uint8_t)access->type : ORIEL_TYPE_UINT8, .is_first = true};
    bool fetches = oriel_action_fetches(action);
    bool is_flat = oriel_access_is_flat(action, access);

    oriel_progress_lock();
    while (ORIEL_UNLIKELY(stream->is_busy))
        oriel_wait_step_locked(wait, "another thread's operation", peer->rank);
    stream->is_busy = true;
    if (ORIEL_LIKELY(is_flat && (access->bytes <= WHOLE || action == ORIEL_ACTION_KEY)))
        write_short(wait, peer, record, offset, access);
    else
        write_long(wait, peer, record, offset, access);
    stream->is_busy = false;
    oriel_poke(&peer->win->has_local_work, true);
    if (access->request != NULL && fetches)
        *access->request = add_request(peer);
    oriel_progress_unlock();
}

void oriel_stream_receive(oriel_peer_t *peer, uint64_t mark, const char *chunks, size_t length)
{
    oriel_stream_t *stream = &peer->stream;
    if (mark > stream->written || mark <= oriel_peek(&stream->answered) ||
        !oriel_landing_deliver(&stream->landing, chunks, length, &stream->refusal)) {
        oriel_log(ORIEL_LOG_WARN, "dropped a malformed reply from rank %d", peer->rank);
        return;
    }
    while (stream->first_request != NULL && stream->first_request->mark <= mark) {
        oriel_dev_request_t *request = stream->first_request;
        stream->first_request = request->next;
        oriel_release(&request->outstanding, 0);
    }
    if (mark >= stream->asked)
        oriel_stream_await(stream, false);
    oriel_release(&stream->answered, mark);
}
