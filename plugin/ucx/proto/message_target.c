/* The target's side of the message protocol. It trusts nothing: no input reaches a byte outside the
 * window, unless that serves unattached memory. Its state for a window is a table of the origins
 * whose last operation was refused, since the rest of that operation may come in later batches. */
#include "progress/engine.h"
#include "proto/message.h"
#include "proto/message_format.h"
#include "proto/proto.h"
#include "transport/transport.h"
#include "win/unattached.h"

typedef struct reader {
    const char *next, *end;
} reader_t;

typedef struct decoded {
    oriel_record_t record;
    oriel_vector_t vector;
    int64_t bytes, fetched;
    const char *data; /* or NULL */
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

static bool is_valid(const decoded_t *decoded)
{
    const oriel_record_t *record = &decoded->record;
    const oriel_vector_t *vector = &decoded->vector;
    if (record->thread >= ORIEL_THREAD_NUMBERS || record->action >= ORIEL_RECORD_ACTIONS)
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
    decoded->vector = (oriel_vector_t){decoded->record.start, rows.length, rows.rows,
                                       rows.rows == 1 ? 0 : rows.stride};
    if (rows.length <= 0 || rows.rows <= 0 ||
        __builtin_mul_overflow(rows.length, rows.rows, &decoded->bytes) || !is_valid(decoded))
        return false;
    oriel_action_t action = decoded->record.action;
    decoded->fetched = oriel_action_fetches(action) ? decoded->bytes : 0;
    decoded->data = NULL;
    if (action >= ORIEL_ACTION_COUNT || !oriel_action_sends(action, decoded->record.op))
        return true;
    decoded->data = take(reader, action == ORIEL_ACTION_SWAP ? 2 * decoded->bytes : decoded->bytes);
    return decoded->data != NULL;
}

static void execute(const oriel_exposure_t *exposure, const decoded_t *decoded, char *result)
{
    const oriel_vector_t *vector = &decoded->vector;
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

static void add_error(reply_t *reply, const decoded_t *decoded)
{
    oriel_range_error_t error = {decoded->vector.start, decoded->vector.length, 0};
    int64_t low, high;
    if (reply->error != NULL) {
        memcpy(&error, reply->error, sizeof error);
    } else {
        if (oriel_vector_span(&decoded->vector, &low, &high) && low >= 0)
            error = (oriel_range_error_t){low, high - low, 0};
        reply->end += ORIEL_RESULT_ERROR_BYTES;
        reply->error = add_result(reply, ORIEL_RESULT_ERROR, sizeof error);
    }
    error.threads |= UINT64_C(1) << decoded->record.thread;
    memcpy(reply->error, &error, sizeof error);
}

static ORIEL_OUT_OF_LINE bool admit_unattached(const oriel_dev_win_t *win, const decoded_t *decoded)
{
    const oriel_record_t *record = &decoded->record;
    bool is_get = record->action == ORIEL_ACTION_GET ||
                  (record->action == ORIEL_RECORD_CHECK && record->op == ORIEL_OP_NO_OP);
    return win->control->serves_unattached && oriel_unattached_admit(&decoded->vector, !is_get);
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
        if (!*is_refused && !oriel_exposure_holds(exposure, &decoded.vector) &&
            !admit_unattached(win, &decoded)) {
            *is_refused = true;
            if (decoded.record.thread != ORIEL_THREAD_REQUEST) /* its result will tell */
                add_error(reply, &decoded);
        }
        oriel_result_kind_t kind = *is_refused ? ORIEL_RESULT_SKIPPED : ORIEL_RESULT_DATA;
        char *result = decoded.fetched > 0 ? add_result(reply, kind, decoded.fetched) : NULL;
        if (!*is_refused)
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
    if (batch->length != sizeof record || win->flavor == ORIEL_DYNAMIC || origin->is_neighbour)
        return false;
    memcpy(&record, batch->payload, sizeof record);
    oriel_result_t result = {ORIEL_RESULT_DATA, record.length};
    if (record.action != ORIEL_ACTION_GET || record.length == 0 ||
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
