/* The origin's side of the message protocol. An operation holds its target's lock until it is all
 * written, so the records of two operations never interleave. */
#include "data/pack.h"
#include "gpu/apply.h"
#include "progress/engine.h"
#include "proto/message.h"
#include "proto/message_runs.h"
#include "proto/message_stream.h"
#include "proto/thresholds.h"

#include <inttypes.h>

enum {
    ONE_RECORD_MAX = 512,    /* a contiguous operation this short is never split */
    PART_MIN = 1024,         /* a longer one starts a new batch rather than add less than this */
    ZERO_COPY_MIN = 32 << 10 /* copying less than this costs less than a message of its own */
};

/* Makes sure of a batch with room for a record of `least` bytes each way, and returns the room. */
ORIEL_INLINE int64_t make_room(oriel_wait_t *wait, oriel_stream_t *stream, int64_t least)
{
    for (;; oriel_stream_renew(wait, stream)) {
        int64_t room = stream->batch == NULL
                           ? 0
                           : stream->limit - oriel_max(stream->batch->length + ORIEL_RECORD_MAX,
                                                       stream->result_bytes + ORIEL_REPLY_OVERHEAD);
        if (ORIEL_LIKELY(room >= least))
            return room;
    }
}

/* Appends a record for which there is room, and returns where its `sent` bytes of data go. */
ORIEL_INLINE char *append(oriel_stream_t *stream, oriel_record_t record,
                          const oriel_vector_t *vector, int64_t sent, int64_t fetched)
{
    ORIEL_ASSERT_LOCKED(&stream->target->lock);
    if (ORIEL_UNLIKELY(stream->batch->length + ORIEL_RECORD_MAX + sent > stream->batch->capacity))
        oriel_stream_grow_batch(stream);
    oriel_message_t *batch = stream->batch;
    bool is_run = vector->rows == 1 && vector->length <= UINT32_MAX;
    record.start = vector->start;
    record.length = is_run ? (uint32_t)vector->length : 0;
    char *start = batch->data + batch->length, *data = mempcpy(start, &record, sizeof record);
    if (!is_run)
        data = mempcpy(data, &(oriel_record_rows_t){vector->length, vector->rows, vector->stride},
                       sizeof(oriel_record_rows_t));
    if (sent % ORIEL_WIRE_UNIT != 0)
        memset(data + sent, 0, ORIEL_WIRE_UNIT);
    int64_t length = data - start + oriel_round_up(sent, ORIEL_WIRE_UNIT);
    int64_t result =
        fetched == 0 ? 0
                     : (int64_t)sizeof(oriel_result_t) + oriel_round_up(fetched, ORIEL_WIRE_UNIT);
    batch->length += length;
    stream->result_bytes += result;
    stream->expected += (uint64_t)fetched;
    stream->written += (uint64_t)(length + result);
    return data;
}

static void send(oriel_stream_t *stream, unsigned flags, oriel_completion_t *completion)
{
    oriel_engine_lock();
    oriel_stream_send(stream, flags, completion);
    oriel_engine_unlock();
}

ORIEL_INLINE void write_short(oriel_stream_t *stream, oriel_operation_t *operation,
                              oriel_record_t record)
{
    const oriel_access_t *access = operation->access;
    oriel_action_t action = operation->action;
    int64_t bytes = access->bytes, fetched = bytes * oriel_action_fetches(action);
    /* A compare-and-swap carries the new value, then the expected one. */
    int64_t sent =
        action == ORIEL_ACTION_SWAP ? 2 * bytes : bytes * oriel_action_sends(action, record.op);
    make_room(&operation->wait, stream, 2 * bytes);
    char *data = append(stream, record, &(oriel_vector_t){operation->range.offset, bytes, 1, 0},
                        sent, fetched);
    if (sent > 0)
        oriel_copy(data, access->origin.address, bytes);
    if (action == ORIEL_ACTION_SWAP)
        oriel_copy(data + bytes, access->compare, bytes);
    if (fetched > 0)
        oriel_stream_expect(stream,
                            &(oriel_vector_t){oriel_address(access->result.address), fetched, 1, 0},
                            record.type);
}

/* Takes a piece of at most `bytes` whose record fits in `room`. Its data is cut at a multiple of
 * `unit`, which is 0 if the record carries and fetches none. */
static int64_t take_for_record(oriel_cursor_t *target, int64_t bytes, int64_t room, int64_t unit,
                               oriel_piece_t *piece)
{
    /* A run takes up to 12 bytes of a table, so at least half the room is left for data. */
    int64_t most_runs = oriel_min(room / 32, ORIEL_RECORD_RUNS_MAX);
    const oriel_piece_t *next = oriel_cursor_peek(target);
    if (next != NULL && next->runs.count > 0) {
        room -= oriel_runs_wire_size(next, oriel_min(next->runs.count, most_runs));
        bytes = oriel_min(bytes, UINT32_MAX);
    }
    if (unit > 0 && bytes > room)
        bytes = room - room % unit;
    return oriel_cursor_take_piece(target, bytes, most_runs, piece);
}

static char *append_piece(oriel_stream_t *stream, oriel_record_t record, const oriel_piece_t *piece,
                          int64_t sent, int64_t fetched)
{
    record.has_runs = piece->runs.count > 0;
    int64_t table = record.has_runs ? oriel_runs_wire_size(piece, piece->runs.count) : 0;
    char *data = append(stream, record, &piece->vector, table + sent, fetched);
    if (record.has_runs)
        oriel_runs_write(piece, data);
    return data + table;
}

/* A refused operation must change no byte, so the target of a dynamic window hears of the whole
 * range before any of the data. */
static void write_checks(oriel_stream_t *stream, oriel_operation_t *operation, int thread)
{
    const oriel_access_t *access = operation->access;
    oriel_record_t record = {.action = ORIEL_RECORD_CHECK,
                             .op = operation->action == ORIEL_ACTION_GET ? ORIEL_OP_NO_OP
                                                                         : ORIEL_OP_REPLACE,
                             .thread = thread,
                             .is_first = true};
    oriel_cursor_t target;
    oriel_piece_t piece;
    oriel_cursor_open_pieces(&target, &access->target, operation->range.offset, access->bytes);
    for (int64_t left = access->bytes, taken; left > 0; left -= taken, record.is_first = false) {
        int64_t room = make_room(&operation->wait, stream, PART_MIN);
        if ((taken = take_for_record(&target, left, room, 0, &piece)) == 0)
            break;
        append_piece(stream, record, &piece, 0, 0);
    }
}

static void expect(oriel_stream_t *stream, oriel_cursor_t *result, oriel_type_t type, int64_t bytes)
{
    oriel_piece_t piece;
    for (int64_t taken;
         bytes > 0 && (taken = oriel_cursor_take_piece(result, bytes, INT64_MAX, &piece)) > 0;
         bytes -= taken)
        oriel_stream_expect_piece(stream, &piece, type);
}

/* Whether neither end need copy the data into a message. A region could be detached while a reply
 * is still being sent from it, so a get from a dynamic window is copied. So is a notified one,
 * whose counter must not rise before the data has been read. */
static bool suits_zero_copy(const oriel_target_t *target, const oriel_operation_t *operation)
{
    if (operation->gpu_sides != 0 || operation->access->bytes < oriel_thresholds.zero_copy ||
        target->process->is_neighbour ||
        !oriel_access_is_contiguous(operation->action, operation->access))
        return false;
    return operation->action == ORIEL_ACTION_GET
               ? target->win->flavor != ORIEL_DYNAMIC && !target->win->has_gpu_memory &&
                     operation->counter == ORIEL_NO_COUNTER
               : !oriel_action_fetches(operation->action);
}

/* Adds a part to the open batch and sends that. The last asks for the reply that a flush needs. */
static void send_part(oriel_stream_t *stream, const oriel_operation_t *operation,
                      oriel_record_t record, int64_t done, int64_t bytes, bool is_last,
                      oriel_completion_t *sends)
{
    const oriel_access_t *access = operation->access;
    oriel_vector_t vector = {operation->range.offset + done, bytes, 1, 0};
    if (operation->action == ORIEL_ACTION_GET) {
        append(stream, record, &vector, 0, bytes);
        vector.start = oriel_address(access->result.address) + done;
        oriel_stream_expect(stream, &vector, record.type);
        send(stream, ORIEL_BATCH_ZERO_COPY, NULL);
        return;
    }
    append(stream, record, &vector, 0, 0);
    stream->batch->parts[1] = (struct iovec){(char *)access->origin.address + done, (size_t)bytes};
    stream->written += (uint64_t)bytes;
    stream->is_lent |= is_last && stream->may_hold;
    send(stream, is_last ? ORIEL_BATCH_ACK : 0, stream->may_hold ? NULL : sends);
}

/* Sends the operation in even parts, but for a few bytes that would need padding, and returns how
 * much it sent. The origin's buffer is free again by then, unless there is a request. */
static int64_t send_zero_copy(oriel_stream_t *stream, oriel_operation_t *operation,
                              oriel_record_t *record)
{
    oriel_completion_t sends = {0};
    int64_t unit = ORIEL_WIRE_UNIT * oriel_type_sizes[record->type];
    int64_t units = operation->access->bytes / unit;
    if (operation->action == ORIEL_ACTION_GET)
        oriel_stream_renew(&operation->wait, stream); /* each part is a batch by itself */
    for (int64_t done = 0, taken; done < units; done += taken, record->is_first = false) {
        int64_t room = make_room(&operation->wait, stream, ZERO_COPY_MIN) / unit;
        int64_t left = units - done, parts = (left + room - 1) / room;
        taken = (left + parts - 1) / parts;
        send_part(stream, operation, *record, done * unit, taken * unit, parts == 1, &sends);
    }
    while (!oriel_completion_is_done(&sends))
        oriel_wait_step(&operation->wait, "its data to leave", stream->target->rank);
    return units * unit;
}

/* If the driver fails, the record is taken back. */
static ORIEL_OUT_OF_LINE bool append_from_gpu(oriel_stream_t *stream, oriel_record_t record,
                                              const oriel_piece_t *piece, oriel_cursor_t *origin,
                                              int64_t bytes, bool fetches)
{
    int64_t length = stream->batch->length, result_bytes = stream->result_bytes;
    uint64_t written = stream->written, expected = stream->expected;
    if (oriel_gpu_pack(origin, bytes, append_piece(stream, record, piece, bytes, fetches * bytes)))
        return true;
    stream->batch->length = length, stream->result_bytes = result_bytes;
    stream->written = written, stream->expected = expected;
    return false;
}

/* False if a GPU's driver has failed. */
static ORIEL_OUT_OF_LINE bool write_long(oriel_stream_t *stream, oriel_operation_t *operation,
                                         oriel_record_t record)
{
    const oriel_access_t *access = operation->access;
    bool sends = oriel_action_sends(operation->action, record.op);
    bool fetches = oriel_action_fetches(operation->action);
    if (stream->target->win->flavor == ORIEL_DYNAMIC) {
        write_checks(stream, operation, record.thread);
        record.is_first = false;
    }
    int64_t done =
        suits_zero_copy(stream->target, operation) ? send_zero_copy(stream, operation, &record) : 0;
    if (done == access->bytes)
        return true;
    int64_t bytes = access->bytes - done, element = oriel_type_sizes[record.type];
    oriel_cursor_t target, origin, result;
    oriel_cursor_open_pieces(&target, &access->target, operation->range.offset + done, bytes);
    if (sends)
        oriel_cursor_open_pieces(&origin, &access->origin,
                                 oriel_address(access->origin.address) + done, bytes);
    if (fetches)
        oriel_cursor_open_pieces(&result, &access->result,
                                 oriel_address(access->result.address) + done, bytes);
    for (int64_t taken; bytes > 0; bytes -= taken, record.is_first = false) {
        int64_t room = make_room(&operation->wait, stream, PART_MIN);
        oriel_piece_t piece;
        if ((taken = take_for_record(&target, bytes, room, element, &piece)) == 0)
            break;
        if ((operation->gpu_sides & ORIEL_GPU_ORIGIN) == 0) {
            char *data = append_piece(stream, record, &piece, sends * taken, fetches * taken);
            if (sends)
                oriel_pack(&origin, taken, data);
        } else if (!append_from_gpu(stream, record, &piece, &origin, taken, fetches)) {
            return false;
        }
        if (fetches)
            expect(stream, &result, record.type, taken);
    }
    return true;
}

/* A compare-and-swap has to be one short record, so its two values are fetched first. */
static ORIEL_OUT_OF_LINE bool write_with_gpu(oriel_stream_t *stream, oriel_operation_t *operation,
                                             oriel_record_t record)
{
    oriel_access_t *given = operation->access, staged = *given;
    char values[2][sizeof(int64_t)];
    bool is_written = true;
    stream->gpu_thread = (operation->gpu_sides & ORIEL_GPU_RESULT) != 0 ? record.thread + 1 : 0;
    if (operation->action != ORIEL_ACTION_SWAP) {
        is_written = write_long(stream, operation, record);
    } else if ((is_written = oriel_gpu_read(values[0], given->origin.address, given->bytes) &&
                             oriel_gpu_read(values[1], given->compare, given->bytes))) {
        staged.origin.address = values[0];
        staged.compare = values[1];
        operation->access = &staged;
        write_short(stream, operation, record);
        operation->access = given;
    }
    stream->gpu_thread = 0;
    return is_written;
}

static ORIEL_OUT_OF_LINE void write_increment(oriel_stream_t *stream, oriel_operation_t *operation)
{
    oriel_record_t record = {.action = ORIEL_RECORD_INCREMENT,
                             .is_first = operation->access->bytes == 0};
    make_room(&operation->wait, stream, ORIEL_WIRE_UNIT);
    append(stream, record, &(oriel_vector_t){operation->counter, 1, 1, 0}, 0, 0);
}

static ORIEL_OUT_OF_LINE oriel_outcome_t await_verdict(oriel_stream_t *stream, oriel_wait_t *wait)
{
    uint64_t bit = UINT64_C(1) << ORIEL_THREAD_AWAITING;
    oriel_target_t *target = stream->target;
    oriel_engine_lock();
    oriel_stream_send(stream, ORIEL_BATCH_ACK, NULL);
    target->win->stats.round_trips++;
    while (!oriel_sequence_has_reached(&stream->replies, stream->sent))
        oriel_wait_step_locked(wait, "a reply", target->rank);
    bool is_refused = (target->error.threads & bit) != 0;
    oriel_range_error_t error = target->error;
    target->error.threads &= ~bit;
    oriel_engine_unlock();
    if (!is_refused || error.gpu_failure[0] == '\0')
        return is_refused ? ORIEL_REFUSED : ORIEL_STARTED;
    oriel_range_error_fail(&error, target->rank);
    return ORIEL_FAILED;
}

/* The open batch leaves at once unless others are in flight, behind which it can still fill up. An
 * operation that may be refused has its last record there, so it cannot have had its reply. */
static ORIEL_OUT_OF_LINE oriel_dev_request_t *
add_request(oriel_stream_t *stream, const oriel_operation_t *operation, bool may_be_refused)
{
    const oriel_range_t *range = &operation->range;
    bool is_long = operation->access->bytes > stream->limit / 2;
    oriel_engine_lock();
    if (oriel_sequence_has_reached(&stream->replies, stream->written)) {
        oriel_engine_unlock();
        return NULL;
    }
    oriel_dev_request_t *request =
        oriel_sequence_add_request(&stream->replies, stream->target->rank, stream->written);
    request->fetched = stream->expected;
    if (may_be_refused) {
        request->target = stream->target;
        request->error = (oriel_range_error_t){range->low, range->high - range->low,
                                               UINT64_C(1) << operation->thread, ""};
    }
    if (stream->batch != NULL && operation->counter == ORIEL_NO_COUNTER &&
        (is_long || oriel_sequence_has_reached(&stream->replies, stream->requested)))
        oriel_stream_send(stream, 0, NULL);
    oriel_engine_unlock();
    return request;
}

static oriel_outcome_t start(oriel_target_t *target, oriel_operation_t *operation)
{
    oriel_access_t *access = operation->access;
    oriel_action_t action = operation->action;
    oriel_locality_t locality = operation->range.locality;
    oriel_stream_t *stream = oriel_stream_of(target);
    if (ORIEL_UNLIKELY(stream == NULL)) {
        oriel_engine_lock();
        oriel_message_prepare(target);
        oriel_engine_unlock();
        stream = oriel_stream_of(target);
    }
    access->route = locality == ORIEL_PRIVATE || locality == ORIEL_ON_GPU
                        ? ORIEL_ROUTE_PRIVATE_MESSAGE
                        : ORIEL_ROUTE_MESSAGE;
    bool is_notified = operation->counter != ORIEL_NO_COUNTER;
    bool awaits_reply =
        access->request != NULL && oriel_action_fetches(action) && access->bytes > 0;
    bool may_be_refused =
        awaits_reply && (locality == ORIEL_UNCHECKED || locality == ORIEL_ON_GPU ||
                         target->win->has_gpu_memory || operation->gpu_sides != 0);
    /* A later accumulate on a mapped part would overtake this one. */
    bool must_await = locality == ORIEL_SCATTERED;
    bool may_hold = access->request != NULL && !is_notified && !must_await;
    stream->may_hold = may_hold;
    oriel_record_t record = {
        .action = (uint8_t)action,
        .op = (uint8_t)oriel_action_op(action, access),
        .type = action >= ORIEL_ACTION_ACCUMULATE ? (uint8_t)access->type : ORIEL_TYPE_UINT8,
        .thread = must_await       ? ORIEL_THREAD_AWAITING
                  : may_be_refused ? ORIEL_THREAD_REQUEST
                                   : operation->thread,
        .is_first = true,
    };
    if (ORIEL_UNLIKELY(operation->gpu_sides != 0)) {
        if (!write_with_gpu(stream, operation, record))
            return oriel_operation_fail_in_gpu(target);
    } else if (ORIEL_UNLIKELY(access->bytes > ONE_RECORD_MAX ||
                              !oriel_access_is_contiguous(action, access))) {
        write_long(stream, operation, record);
    } else if (ORIEL_LIKELY(access->bytes > 0)) {
        write_short(stream, operation, record);
    }
    /* What is held has not left, so it is no more complete than what UCX is still reading. */
    if (ORIEL_UNLIKELY(may_hold) &&
        (suits_zero_copy(target, operation) || oriel_stream_lacks_credit(stream)))
        awaits_reply = stream->is_lent = true;
    if (ORIEL_UNLIKELY(awaits_reply && !must_await))
        *access->request = add_request(stream, operation, may_be_refused);
    if (ORIEL_UNLIKELY(is_notified))
        write_increment(stream, operation);

    if (ORIEL_UNLIKELY(must_await))
        return await_verdict(stream, &operation->wait);
    if (is_notified)
        send(stream, 0, NULL);
    return ORIEL_STARTED;
}

/* Local completion waits only for what fetches, or has lent its buffer. A notice travels behind
 * the data, so ordering needs no reply either, unless that could be a refusal or a failure. */
static oriel_due_t flush(oriel_target_t *target, oriel_flush_t *flush)
{
    oriel_stream_t *stream = oriel_stream_of(target);
    bool may_fail =
        target->win->flavor != ORIEL_DYNAMIC
            ? target->win->has_gpu_memory
            : target->control == NULL || oriel_load_relaxed(&target->control->has_gpu_regions);
    bool needs_reply =
        (flush->level >= ORIEL_LEVEL_REMOTE || (flush->level == ORIEL_LEVEL_ORDERED && may_fail)) &&
        !oriel_message_is_quiet(target);
    if (needs_reply) {
        if (flush->notice != 0 || stream->requested < stream->written)
            oriel_stream_send(stream, flush->notice | ORIEL_BATCH_ACK, NULL);
        return (oriel_due_t){&stream->replies, stream->requested};
    }
    if (flush->notice != 0) {
        bool has_operations = !oriel_message_is_quiet(target);
        oriel_stream_send(stream, flush->notice, &flush->notices);
        if (has_operations)
            stream->unawaited = stream->sent;
        oriel_store_relaxed(&stream->unconfirmed, stream->fetching);
    } else if (stream->batch != NULL) {
        oriel_stream_send(stream, 0, NULL);
    }
    return (oriel_due_t){&stream->replies, stream->fetching};
}

bool oriel_message_may_be_reading(const oriel_target_t *target)
{
    const oriel_stream_t *stream = oriel_stream_of(target);
    return stream != NULL &&
           !oriel_sequence_has_reached(&stream->replies, oriel_load_relaxed(&stream->reading));
}

void oriel_message_prepare_free(oriel_dev_win_t *win)
{
    oriel_target_t *target;
    for (uint32_t position = 0; (target = oriel_target_next(win, &position)) != NULL;) {
        oriel_stream_t *stream = oriel_stream_of(target);
        if (stream == NULL || oriel_sequence_has_reached(&stream->replies, stream->unawaited))
            continue;
        oriel_engine_lock();
        if (stream->batch == NULL)
            oriel_store_relaxed(&stream->unconfirmed, stream->sent);
        oriel_target_set_pending(target);
        oriel_engine_unlock();
    }
}

static bool is_idle(const oriel_target_t *target, oriel_level_t level)
{
    const oriel_stream_t *stream = oriel_stream_of(target);
    return level == ORIEL_LEVEL_LOCAL
               ? stream->batch == NULL &&
                     oriel_sequence_has_reached(&stream->replies, stream->fetching)
               : oriel_message_is_quiet(target);
}

static void describe(const oriel_target_t *target, FILE *out)
{
    const oriel_stream_t *stream = oriel_stream_of(target);
    fprintf(out, "%" PRIu64 " message bytes%s",
            stream->sent - oriel_load_relaxed(&stream->replies.completed),
            stream->batch != NULL ? " and an open batch" : "");
}

static void cleanup(oriel_dev_win_t *win)
{
    const oriel_target_t *target;
    for (uint32_t position = 0; (target = oriel_target_next(win, &position)) != NULL;)
        if (oriel_stream_of(target) != NULL)
            oriel_stream_cleanup(oriel_stream_of(target));
    oriel_table_t *refused_origins = oriel_state_of(&win->states, ORIEL_STATE_MESSAGE);
    if (refused_origins != NULL)
        oriel_table_clear(refused_origins, NULL);
}

const oriel_proto_t oriel_proto_message = {
    .name = "message",
    .start = start,
    .owner = ORIEL_STATE_MESSAGE,
    .flush = flush,
    .is_idle = is_idle,
    .describe = describe,
    .cleanup = cleanup,
};
