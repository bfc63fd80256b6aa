#include "route/stream.h"

#include "route/batch.h"
#include "state/request.h"

enum {
    SHORT = ORIEL_BATCH_WHOLE / 2, /* a flat operation this short is one record */
    UNCOPIED_MIN = 32 << 10        /* copying less than this costs less than a message of its own */
};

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
    int64_t fetched = bytes * oriel_action_fetches(action);
    oriel_batch_make_room(wait, peer, 2 * bytes);
    char *data = oriel_batch_append(&peer->stream, record, &(oriel_piece_t){offset, bytes, 1, 0},
                                    sent, fetched);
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
static void write_checks(oriel_wait_t *wait, oriel_peer_t *peer, int issuer, int64_t offset,
                         const oriel_access_t *access)
{
    oriel_record_t record = {.action = ORIEL_ACTION_CHECK, .issuer = issuer, .is_first = true};
    oriel_cursor_t target;
    oriel_piece_t piece;
    oriel_cursor_open(&target, &access->target, offset, access->bytes);
    for (int64_t left = access->bytes, taken;
         left > 0 && (taken = oriel_cursor_take(&target, 1, left, &piece)) > 0; left -= taken) {
        oriel_batch_make_room(wait, peer, ORIEL_BATCH_WHOLE);
        oriel_batch_append(&peer->stream, record, &piece, 0, 0);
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

/* Sends the leading part of a flat put or accumulate straight from the origin's buffer, and returns
 * how much that was once the buffer is free again. */
static int64_t send_uncopied(oriel_wait_t *wait, oriel_peer_t *peer, oriel_record_t *record,
                             int64_t offset, const oriel_access_t *access)
{
    oriel_stream_t *stream = &peer->stream;
    oriel_completion_t sends = {0};
    int64_t done = 0, unit = ORIEL_WIRE_UNIT * oriel_type_sizes[record->type];
    for (int64_t taken; access->bytes - done > UNCOPIED_MIN; done += taken) {
        int64_t room = oriel_batch_make_room(wait, peer, UNCOPIED_MIN);
        /* Even parts, and always a remainder to share a batch with the flush. */
        int64_t left = access->bytes - done - 1, parts = (left + room - 1) / room;
        taken = left / parts / unit * unit;
        oriel_batch_append(stream, *record, &(oriel_piece_t){offset + done, taken, 1, 0}, 0, 0);
        stream->batch->parts[1] =
            (struct iovec){(char *)access->origin.address + done, (size_t)taken};
        stream->written += (uint64_t)taken;
        record->is_first = false;
        oriel_batch_send(peer, 0, &sends);
        oriel_engine_share_lock();
    }
    while (!oriel_completion_is_done(&sends))
        oriel_wait_step_locked(wait, "its data to leave", peer->rank);
    return done;
}

static ORIEL_OUT_OF_LINE void write_long(oriel_wait_t *wait, oriel_peer_t *peer,
                                         oriel_record_t record, int64_t offset,
                                         const oriel_access_t *access)
{
    bool sends = oriel_action_sends(record.action, record.op);
    bool fetches = oriel_action_fetches(record.action);
    int64_t bytes = access->bytes, element = oriel_type_sizes[record.type];
    if (peer->win->flavor == ORIEL_DYNAMIC) {
        write_checks(wait, peer, record.issuer, offset, access);
        record.is_first = false;
    }
    oriel_access_t rest = *access;
    if (!fetches && bytes > ORIEL_NETWORK_MESSAGE_MAX && !peer->process->is_neighbour &&
        oriel_access_is_flat(record.action, access)) {
        int64_t done = send_uncopied(wait, peer, &record, offset, access);
        rest.origin.address = (char *)rest.origin.address + done;
        offset += done;
        bytes -= done;
        access = &rest;
    }
    oriel_cursor_t target, origin, result;
    oriel_cursor_open(&target, &access->target, offset, bytes);
    if (sends)
        oriel_cursor_open(&origin, &access->origin, oriel_address(access->origin.address), bytes);
    if (fetches)
        oriel_cursor_open(&result, &access->result, oriel_address(access->result.address), bytes);
    for (int64_t taken; bytes > 0; bytes -= taken, record.is_first = false) {
        int64_t room = oriel_batch_make_room(wait, peer, ORIEL_BATCH_WHOLE);
        oriel_piece_t piece;
        taken =
            oriel_cursor_take(&target, 1, bytes <= room ? bytes : room - room % element, &piece);
        if (taken == 0)
            break;
        char *data = oriel_batch_append(&peer->stream, record, &piece, sends ? taken : 0,
                                        fetches ? taken : 0);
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
    oriel_dev_request_t *request = oriel_request_new(peer->rank);
    request->mark = stream->fetched;
    ucs_list_add_tail(&stream->requests, &request->link);
    if (oriel_peek(&stream->answered) >= stream->asked)
        oriel_batch_send(peer, 0, NULL);
    return request;
}

static void write_about_board(oriel_wait_t *wait, oriel_peer_t *peer, oriel_record_t record,
                              int counter)
{
    oriel_batch_make_room(wait, peer, ORIEL_WIRE_UNIT);
    oriel_batch_append(&peer->stream, record,
                       &(oriel_piece_t){counter, ORIEL_BOARD_RECORD_LENGTH, 1, 0}, 0,
                       record.action == ORIEL_ACTION_BOARD ? ORIEL_BOARD_RECORD_LENGTH : 0);
}

void oriel_stream_submit(oriel_wait_t *wait, oriel_peer_t *peer, oriel_action_t action, int issuer,
                         int64_t offset, oriel_access_t *access, int counter)
{
    oriel_stream_t *stream = &peer->stream;
    oriel_record_t record = oriel_record_begin(action, issuer, access);
    /* One issuer's operations must not interleave where the target may refuse one. */
    uint64_t bit = (uint64_t)(peer->win->flavor == ORIEL_DYNAMIC) << issuer;
    while (ORIEL_UNLIKELY((stream->busy & bit) != 0))
        oriel_wait_step_locked(wait, "another thread's operation", peer->rank);
    stream->busy |= bit;
    if (ORIEL_LIKELY(access->bytes <= SHORT && oriel_access_is_flat(action, access)))
        write_short(wait, peer, record, offset, access);
    else
        write_long(wait, peer, record, offset, access);
    if (ORIEL_UNLIKELY(counter != ORIEL_NO_COUNTER))
        write_about_board(
            wait, peer, (oriel_record_t){.action = ORIEL_ACTION_RAISE, .issuer = issuer}, counter);
    stream->busy &= ~bit;
    stream->unflushed |= bit;
    oriel_release_field(peer->win->views.has_local_work, true);
    if (access->request != NULL && oriel_action_fetches(action))
        *access->request = add_request(peer);
    if (ORIEL_UNLIKELY(counter != ORIEL_NO_COUNTER) && stream->batch != NULL)
        oriel_batch_send(peer, 0, NULL);
}

void oriel_stream_raise(oriel_wait_t *wait, oriel_peer_t *peer, int counter)
{
    write_about_board(wait, peer, (oriel_record_t){.action = ORIEL_ACTION_RAISE, .is_first = true},
                      counter);
    oriel_batch_send(peer, 0, NULL);
}

void oriel_stream_ask_board(oriel_wait_t *wait, oriel_peer_t *peer, uint32_t *count)
{
    write_about_board(wait, peer, (oriel_record_t){.action = ORIEL_ACTION_BOARD}, 0);
    oriel_landing_expect(
        &peer->stream.landing,
        (oriel_site_t){{oriel_address(count), sizeof *count, 1, 0}, oriel_kernels->copy});
}

void oriel_stream_add_run(oriel_peer_t *peer, oriel_action_t action, int issuer, int64_t offset,
                          char *buffer, int64_t bytes)
{
    oriel_access_t access = {
        .bytes = bytes, .origin.address = buffer, .result.address = buffer, .compare = buffer};
    write_short(NULL, peer, oriel_record_begin(action, issuer, &access), offset, &access);
}
