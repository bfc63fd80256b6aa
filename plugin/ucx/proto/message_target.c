/* The target's side of the message protocol. It trusts nothing: no input reaches a byte outside the
 * window, unless that serves unattached memory. Its state for a window is a table of the origins
 * whose last operation was refused, since the rest of that operation may come in later batches. */
#include "data/pack.h"
#include "gpu/stage.h"
#include "progress/engine.h"
#include "proto/message.h"
#include "proto/message_runs.h"
#include "proto/proto.h"
#include "transport/transport.h"

typedef struct reader {
    const char *next, *end;
} reader_t;

typedef struct decoded {
    oriel_record_t record;
    oriel_piece_t piece;
    int64_t bytes, fetched;
    const char *data; /* or NULL */
    oriel_runs_room_t room;
} decoded_t;

/* Room for results: `next` advances towards `end`, and there is room for an error beyond it. */
typedef struct reply {
    char *next, *end;
    char *error; /* where it was written, or NULL */
} reply_t;

static const char *take(reader_t *reader, int64_t bytes)
{
    const char *start = reader->next;
    if (bytes > reader->end - start || oriel_round_up(bytes, ORIEL_WIRE_UNIT) > reader->end - start)
        return NULL;
    reader->next += oriel_round_up(bytes, ORIEL_WIRE_UNIT);
    return start;
}

_Static_assert(ORIEL_THREAD_NUMBERS == 1 << 6, "every thread that a record can name must exist");

static bool is_valid(const decoded_t *decoded)
{
    const oriel_record_t *record = &decoded->record;
    const oriel_vector_t *vector = &decoded->piece.vector;
    if (record->action >= ORIEL_RECORD_ACTIONS)
        return false;
    if (record->action < ORIEL_ACTION_ACCUMULATE || record->action >= ORIEL_ACTION_COUNT)
        return true;
    if (record->type >= ORIEL_TYPE_COUNT || record->op >= ORIEL_OP_COUNT)
        return false;
    int64_t element = oriel_type_sizes[record->type];
    if (record->action == ORIEL_ACTION_SWAP)
        return record->type <= ORIEL_TYPE_UINT64 && vector->length == element && vector->rows == 1;
    if (vector->length != element && vector->length % element != 0)
        return false;
    return record->op == ORIEL_OP_NO_OP ? record->action == ORIEL_ACTION_FETCH
                                        : oriel_kernels->reduce[record->type][record->op] != NULL;
}

static ORIEL_OUT_OF_LINE bool decode_runs(reader_t *reader, decoded_t *decoded)
{
    int action = decoded->record.action;
    if (action == ORIEL_ACTION_SWAP || action == ORIEL_RECORD_INCREMENT)
        return false;
    bool has_type = action == ORIEL_ACTION_ACCUMULATE || action == ORIEL_ACTION_FETCH;
    int64_t size = oriel_runs_read(reader->next, reader->end - reader->next,
                                   has_type ? oriel_type_sizes[decoded->record.type] : 1,
                                   &decoded->room, &decoded->piece);
    reader->next += size;
    return size > 0;
}

static bool decode(reader_t *reader, decoded_t *decoded)
{
    const char *field = take(reader, sizeof decoded->record);
    if (field == NULL)
        return false;
    memcpy(&decoded->record, field, sizeof decoded->record);
    oriel_record_rows_t rows = {decoded->record.length, 1, 0};
    if (rows.length == 0) {
        if ((field = take(reader, sizeof rows)) == NULL)
            return false;
        memcpy(&rows, field, sizeof rows);
    }
    decoded->piece.vector = (oriel_vector_t){decoded->record.start, rows.length, rows.rows,
                                             rows.rows == 1 ? 0 : rows.stride};
    if (rows.length <= 0 || rows.rows <= 0 ||
        __builtin_mul_overflow(rows.length, rows.rows, &decoded->bytes) || !is_valid(decoded))
        return false;
    decoded->piece.runs.count = 0;
    if (ORIEL_UNLIKELY(decoded->record.has_runs) && !decode_runs(reader, decoded))
        return false;
    oriel_action_t action = decoded->record.action;
    decoded->fetched = oriel_action_fetches(action) ? decoded->bytes : 0;
    decoded->data = NULL;
    if (action >= ORIEL_ACTION_COUNT || !oriel_action_sends(action, decoded->record.op))
        return true;
    decoded->data = take(reader, action == ORIEL_ACTION_SWAP ? 2 * decoded->bytes : decoded->bytes);
    return decoded->data != NULL;
}

static ORIEL_OUT_OF_LINE void execute_runs(oriel_memory_t memory, const decoded_t *decoded,
                                           char *result)
{
    const oriel_record_t *record = &decoded->record;
    if (record->action == ORIEL_ACTION_PUT)
        oriel_piece_scatter(&decoded->piece, memory.base, ORIEL_TYPE_UINT8, ORIEL_OP_REPLACE,
                            decoded->data);
    else if (record->action == ORIEL_ACTION_GET)
        oriel_piece_gather(&decoded->piece, memory.base, ORIEL_TYPE_UINT8, result);
    else if (record->action != ORIEL_RECORD_CHECK)
        oriel_apply_piece(memory, record->op, record->type, &decoded->piece, decoded->data, result);
}

static void execute(const oriel_exposure_t *exposure, const decoded_t *decoded, char *result)
{
    const oriel_vector_t *vector = &decoded->piece.vector;
    const char *data = decoded->data;
    char *window = oriel_pointer(exposure->memory.base + vector->start);
    oriel_vector_t from = {oriel_address(data), vector->length, vector->rows, vector->length};
    oriel_vector_t to = {oriel_address(result), vector->length, vector->rows, vector->length};
    switch (decoded->record.action) {
    case ORIEL_ACTION_PUT:
        oriel_kernels->copy(window, vector->stride, data, from.stride, from.length, from.rows);
        break;
    case ORIEL_ACTION_GET:
        oriel_kernels->copy(result, to.stride, window, vector->stride, to.length, to.rows);
        break;
    case ORIEL_ACTION_ACCUMULATE:
    case ORIEL_ACTION_FETCH:
        if (!oriel_word_accumulate(exposure->memory, vector->start, decoded->bytes,
                                   decoded->record.op, decoded->record.type, data, result))
            oriel_apply_vector(exposure->memory, decoded->record.op, decoded->record.type, vector,
                               data != NULL ? &from : NULL, result != NULL ? &to : NULL);
        break;
    case ORIEL_ACTION_SWAP:
        oriel_word_swap(exposure->memory, vector->start, decoded->record.type, data,
                        data + decoded->bytes, result);
        break;
    default:
        break;
    }
}

/* Returns where the result's data goes. */
static char *add_result(reply_t *reply, oriel_result_kind_t kind, int64_t length)
{
    oriel_result_t result = {kind, (uint32_t)length};
    char *data = mempcpy(reply->next, &result, sizeof result);
    reply->next = data;
    if (kind != ORIEL_RESULT_SKIPPED) {
        reply->next += oriel_round_up(length, ORIEL_WIRE_UNIT);
        memset(reply->next - ORIEL_WIRE_UNIT, 0, ORIEL_WIRE_UNIT);
    }
    return data;
}

static void add_error(reply_t *reply, oriel_range_error_t added)
{
    oriel_range_error_t error = {0};
    if (reply->error != NULL) {
        memcpy(&error, reply->error, sizeof error);
    } else {
        reply->end += ORIEL_RESULT_ERROR_BYTES;
        reply->error = add_result(reply, ORIEL_RESULT_ERROR, sizeof error);
    }
    oriel_range_error_add(&error, added);
    memcpy(reply->error, &error, sizeof error);
}

/* A request needs no word of this, since its result will be skipped. */
static ORIEL_OUT_OF_LINE void refuse(reply_t *reply, const oriel_vector_t *missing, int thread)
{
    oriel_range_error_t error = {missing->start, missing->length, UINT64_C(1) << thread, ""};
    int64_t low, high;
    if (oriel_vector_span(missing, &low, &high) && low >= 0)
        error.start = low, error.length = high - low;
    if (thread != ORIEL_THREAD_REQUEST)
        add_error(reply, error);
}

/* Also adds the result. If the driver fails, the rest of the operation counts as refused. */
static ORIEL_OUT_OF_LINE bool execute_on_gpu(oriel_memory_t memory, const decoded_t *decoded,
                                             reply_t *reply)
{
    const oriel_record_t *record = &decoded->record;
    char *before = reply->next;
    oriel_gpu_update_t update = {ORIEL_TYPE_UINT8, ORIEL_OP_REPLACE, .origin = decoded->data};
    if (record->action <= ORIEL_ACTION_GET)
        memory.acc_locks = NULL;
    else
        update.type = record->type;
    if (record->action == ORIEL_ACTION_SWAP)
        update.compare = decoded->data + decoded->bytes;
    else if (record->action > ORIEL_ACTION_GET)
        update.op = record->op;
    if (decoded->fetched > 0)
        update.result = add_result(reply, ORIEL_RESULT_DATA, decoded->fetched);
    if (oriel_gpu_update(memory, &decoded->piece, update))
        return true;
    reply->next = before;
    add_error(reply, oriel_range_error_of_gpu(record->thread));
    if (decoded->fetched > 0)
        add_result(reply, ORIEL_RESULT_SKIPPED, decoded->fetched);
    return false;
}

ORIEL_INLINE bool needs_driver(const oriel_exposure_t *exposure, const decoded_t *decoded)
{
    if (!oriel_exposure_has_gpu(exposure) || decoded->record.action == ORIEL_RECORD_CHECK)
        return false;
    oriel_vector_t hull = oriel_piece_hull(&decoded->piece);
    return oriel_exposure_may_be_on_gpu(exposure, &hull);
}

/* If not, gives a part that is missing. */
ORIEL_INLINE bool is_in_range(const oriel_dev_win_t *win, const decoded_t *decoded,
                              oriel_vector_t *missing)
{
    const oriel_record_t *record = &decoded->record;
    if (win->exposure.regions == NULL) {
        *missing = oriel_piece_hull(&decoded->piece);
        return oriel_exposure_holds(&win->exposure, missing);
    }
    bool is_get = record->action == ORIEL_ACTION_GET ||
                  (record->action == ORIEL_RECORD_CHECK && record->op == ORIEL_OP_NO_OP);
    return oriel_range_cover(win->control, NULL, &decoded->piece, !is_get, missing) ==
           ORIEL_LOOKUP_FOUND;
}

/* Returns false, having applied those before it, at a record that no origin would send. */
static bool apply(const oriel_dev_win_t *win, reader_t reader, bool *is_refused, reply_t *reply)
{
    const oriel_exposure_t *exposure = &win->exposure;
    while (reader.next != reader.end) {
        decoded_t decoded;
        if (!decode(&reader, &decoded) ||
            (decoded.fetched > 0 && decoded.fetched > reply->end - reply->next - ORIEL_WIRE_UNIT))
            return false;
        *is_refused &= !decoded.record.is_first;
        if (ORIEL_UNLIKELY(decoded.record.action == ORIEL_RECORD_INCREMENT)) {
            oriel_counter_t *counter =
                oriel_counters_own(&exposure->counters, decoded.record.start);
            if (counter == NULL)
                return false;
            if (!*is_refused)
                oriel_counter_increment(counter);
            continue;
        }
        oriel_vector_t missing;
        if (!*is_refused && !is_in_range(win, &decoded, &missing)) {
            *is_refused = true;
            refuse(reply, &missing, decoded.record.thread);
        }
        if (needs_driver(exposure, &decoded) && !*is_refused) {
            *is_refused = !execute_on_gpu(exposure->memory, &decoded, reply);
            continue;
        }
        oriel_result_kind_t kind = *is_refused ? ORIEL_RESULT_SKIPPED : ORIEL_RESULT_DATA;
        char *result = decoded.fetched > 0 ? add_result(reply, kind, decoded.fetched) : NULL;
        if (*is_refused)
            continue;
        if (ORIEL_UNLIKELY(decoded.record.has_runs))
            execute_runs(exposure->memory, &decoded, result);
        else
            execute(exposure, &decoded, result);
    }
    return true;
}

/* Returns false, having done nothing, unless the batch is one contiguous get within the window. */
static ORIEL_OUT_OF_LINE bool reply_from_window(oriel_dev_win_t *win, const oriel_received_t *batch,
                                                oriel_process_t *origin)
{
    const oriel_header_t *header = &batch->header;
    oriel_record_t record;
    if (batch->length != sizeof record || win->flavor == ORIEL_DYNAMIC || origin->is_neighbour ||
        oriel_exposure_has_gpu(&win->exposure))
        return false;
    memcpy(&record, batch->payload, sizeof record);
    oriel_result_t result = {ORIEL_RESULT_DATA, record.length};
    if (record.action != ORIEL_ACTION_GET || record.has_runs || record.length == 0 ||
        record.length % ORIEL_WIRE_UNIT != 0 ||
        record.length + sizeof result != (size_t)header->extra * ORIEL_WIRE_UNIT ||
        !oriel_exposure_holds(&win->exposure, &(oriel_vector_t){record.start, record.length, 1, 0}))
        return false;
    oriel_message_t *message = oriel_message_new(sizeof *header + sizeof result);
    message->length = sizeof *header + sizeof result;
    memcpy(message->data + sizeof *header, &result, sizeof result);
    message->parts[1] =
        (struct iovec){oriel_pointer(win->exposure.memory.base + record.start), record.length};
    oriel_win_send_message(win, header->rank, origin,
                           (oriel_header_t){.value = header->value, .kind = ORIEL_MSG_BATCH_REPLY},
                           message, NULL);
    return true;
}

bool oriel_message_receive_batch(oriel_dev_win_t *win, const oriel_received_t *batch)
{
    const oriel_header_t *header = &batch->header;
    oriel_process_t *origin = oriel_group_member(win->group, header->rank);
    int64_t result_bytes = (int64_t)header->extra * ORIEL_WIRE_UNIT;
    int64_t capacity = (int64_t)sizeof *header + result_bytes + ORIEL_RESULT_ERROR_BYTES;
    if (capacity >
        (oriel_transport_is_shm(origin) ? ORIEL_INBOX_MESSAGE_MAX : ORIEL_NETWORK_MESSAGE_MAX))
        return false;
    oriel_engine_note_request();
    oriel_exposure_begin_serving(&win->exposure);
    if (ORIEL_UNLIKELY((header->flags & ORIEL_BATCH_ZERO_COPY) != 0) &&
        reply_from_window(win, batch, origin))
        return true;
    oriel_message_t *message = oriel_message_new(capacity);
    char *results = message->data + sizeof *header;
    reply_t reply = {results, results + result_bytes, NULL};

    oriel_table_t *refused_origins = oriel_state_of(&win->states, ORIEL_STATE_MESSAGE);
    bool is_refused = refused_origins != NULL &&
                      oriel_table_take(refused_origins, (uint64_t)header->rank) != NULL;
    bool is_well_formed =
        apply(win, (reader_t){batch->payload, batch->payload + batch->length}, &is_refused, &reply);
    if (ORIEL_UNLIKELY(is_refused))
        oriel_table_put(oriel_state_make(&win->states, ORIEL_STATE_MESSAGE, sizeof(oriel_table_t)),
                        (uint64_t)header->rank, origin);
    /* The reply may prompt a third party, or a network card, to read what was written. */
    atomic_thread_fence(memory_order_release);

    message->length = reply.next - message->data;
    if ((header->flags & ORIEL_BATCH_ACK) != 0 || reply.next != results)
        oriel_win_send_message(
            win, header->rank, origin,
            (oriel_header_t){.value = header->value, .kind = ORIEL_MSG_BATCH_REPLY}, message, NULL);
    else
        oriel_message_free(message);
    return is_well_formed;
}
