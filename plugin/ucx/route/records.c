#include "route/records.h"

#include "route/grant.h"

typedef struct reader {
    const char *next, *end;
} reader_t;

/* A decoded record. */
typedef struct task {
    oriel_record_t record;
    oriel_piece_t piece;
    int64_t bytes, fetched;
    const char *data; /* or NULL */
} task_t;

static const char *take(reader_t *reader, int64_t bytes)
{
    const char *start = reader->next;
    if (bytes > reader->end - start || oriel_round_up(bytes, ORIEL_WIRE_UNIT) > reader->end - start)
        return NULL;
    reader->next += oriel_round_up(bytes, ORIEL_WIRE_UNIT);
    return start;
}

static bool is_sensible(const task_t *task)
{
    const oriel_record_t *record = &task->record;
    if (record->issuer >= ORIEL_ISSUERS)
        return false;
    if (record->action == ORIEL_ACTION_KEY)
        return task->bytes <= (int64_t)sizeof(oriel_key_query_t);
    if (record->action > ORIEL_ACTION_KEY)
        return record->action < ORIEL_ACTION_COUNT && task->bytes == ORIEL_BOARD_RECORD_LENGTH;
    if (record->action != ORIEL_ACTION_ACCUMULATE && record->action != ORIEL_ACTION_FETCH &&
        record->action != ORIEL_ACTION_SWAP)
        return true;
    if (record->type >= ORIEL_TYPE_COUNT || record->op >= ORIEL_OP_COUNT)
        return false;
    int64_t element = oriel_type_sizes[record->type];
    if (record->action == ORIEL_ACTION_SWAP)
        return record->type <= ORIEL_TYPE_UINT64 && task->piece.length == element &&
               task->piece.rows == 1;
    if (task->piece.length != element && task->piece.length % element != 0)
        return false;
    return record->op == ORIEL_OP_NO_OP ? record->action == ORIEL_ACTION_FETCH
                                        : oriel_kernels->reduce[record->type][record->op] != NULL;
}

static bool decode(reader_t *reader, task_t *task)
{
    const char *field = take(reader, sizeof task->record);
    if (field == NULL)
        return false;
    memcpy(&task->record, field, sizeof task->record);
    oriel_shape_t shape = {task->record.length, 1, 0};
    if (shape.length == 0) {
        if ((field = take(reader, sizeof shape)) == NULL)
            return false;
        memcpy(&shape, field, sizeof shape);
    }
    task->piece = (oriel_piece_t){task->record.start, shape.length, shape.rows,
                                  shape.rows == 1 ? 0 : shape.stride};
    if (shape.length <= 0 || shape.rows <= 0 ||
        __builtin_mul_overflow(shape.length, shape.rows, &task->bytes) || !is_sensible(task))
        return false;

    oriel_action_t action = task->record.action;
    task->fetched = action == ORIEL_ACTION_KEY ? (int64_t)sizeof(oriel_grant_t)
                    : oriel_action_fetches(action) || action == ORIEL_ACTION_BOARD ? task->bytes
                                                                                   : 0;
    task->data = NULL;
    if (action != ORIEL_ACTION_KEY && !oriel_action_sends(action, task->record.op))
        return true;
    /* A compare-and-swap carries the new value, then the expected one. */
    task->data = take(reader, action == ORIEL_ACTION_SWAP ? 2 * task->bytes : task->bytes);
    return task->data != NULL;
}

static void execute(const oriel_exposure_t *exposure, const task_t *task, char *result)
{
    const oriel_piece_t *piece = &task->piece;
    char *window = oriel_pointer(exposure->memory.base + piece->start);
    oriel_piece_t from = {oriel_address(task->data), piece->length, piece->rows, piece->length};
    oriel_piece_t to = {oriel_address(result), piece->length, piece->rows, piece->length};
    switch (task->record.action) {
    case ORIEL_ACTION_PUT:
        oriel_kernels->copy(window, piece->stride, task->data, from.stride, from.length, from.rows);
        break;
    case ORIEL_ACTION_GET:
        oriel_kernels->copy(result, to.stride, window, piece->stride, to.length, to.rows);
        break;
    case ORIEL_ACTION_ACCUMULATE:
    case ORIEL_ACTION_FETCH:
        oriel_apply_piece(exposure->memory, task->record.op, task->record.type, piece,
                          task->data != NULL ? &from : NULL, result != NULL ? &to : NULL);
        break;
    case ORIEL_ACTION_SWAP:
        oriel_apply_swap(exposure->memory, piece->start, task->bytes, task->data,
                         task->data + task->bytes, result);
        break;
    default:
        break;
    }
}

/* Returns where the chunk's data goes. */
static char *add_chunk(oriel_reply_t *reply, oriel_chunk_kind_t kind, int64_t length)
{
    oriel_chunk_t chunk = {kind, (uint32_t)length};
    char *data = mempcpy(reply->next, &chunk, sizeof chunk);
    reply->next = data;
    if (kind != ORIEL_CHUNK_SKIPPED) {
        reply->next += oriel_round_up(length, ORIEL_WIRE_UNIT);
        memset(reply->next - ORIEL_WIRE_UNIT, 0, ORIEL_WIRE_UNIT);
    }
    return data;
}

static void report(oriel_reply_t *reply, const task_t *task)
{
    oriel_refusal_t refusal = {task->piece.start, task->piece.length, 0};
    int64_t low, high;
    if (reply->refusal != NULL) {
        memcpy(&refusal, reply->refusal, sizeof refusal);
    } else {
        if (oriel_piece_span(&task->piece, &low, &high) && low >= 0)
            refusal = (oriel_refusal_t){low, high - low, 0};
        reply->end += ORIEL_REFUSAL_BYTES;
        reply->refusal = add_chunk(reply, ORIEL_CHUNK_REFUSAL, sizeof refusal);
    }
    refusal.issuers |= UINT64_C(1) << task->record.issuer;
    memcpy(reply->refusal, &refusal, sizeof refusal);
}

static void answer_query(oriel_exposure_t *exposure, oriel_process_t *origin, const task_t *task,
                         oriel_reply_t *reply)
{
    oriel_key_query_t query = {0};
    oriel_grant_t grant;
    memcpy(&query, task->data, (size_t)task->bytes);
    if (oriel_grant_give(exposure, origin, task->piece.start, &query, &grant))
        memcpy(add_chunk(reply, ORIEL_CHUNK_DATA, sizeof grant), &grant, sizeof grant);
    else
        add_chunk(reply, ORIEL_CHUNK_SKIPPED, sizeof grant);
}

/* For the records that touch no byte of the window. False for a counter that does not exist. */
static bool serve_aside(oriel_exposure_t *exposure, oriel_process_t *origin, const task_t *task,
                        uint64_t refusing, oriel_reply_t *reply)
{
    const oriel_record_t *record = &task->record;
    if (record->action == ORIEL_ACTION_KEY) {
        answer_query(exposure, origin, task, reply);
        return true;
    }
    if (record->action == ORIEL_ACTION_BOARD) {
        uint32_t count = (uint32_t)exposure->board.count;
        memcpy(add_chunk(reply, ORIEL_CHUNK_DATA, sizeof count), &count, sizeof count);
        return true;
    }
    oriel_cell_t *cell = oriel_board_own(&exposure->board, record->start);
    if (cell != NULL && (record->is_first || (refusing >> record->issuer & 1) == 0))
        oriel_cell_raise(cell);
    return cell != NULL;
}

bool oriel_records_apply(oriel_exposure_t *exposure, oriel_process_t *origin, const char *records,
                         size_t length, uint64_t *refusing, oriel_reply_t *reply)
{
    for (reader_t reader = {records, records + length}; reader.next != reader.end;) {
        task_t task;
        if (!decode(&reader, &task))
            return false;
        if (task.fetched > 0 && task.fetched > reply->end - reply->next - ORIEL_WIRE_UNIT)
            return false;
        if (ORIEL_UNLIKELY(task.record.action >= ORIEL_ACTION_KEY)) {
            if (!serve_aside(exposure, origin, &task, *refusing, reply))
                return false;
            continue;
        }
        uint64_t issuer = UINT64_C(1) << task.record.issuer;
        *refusing &= task.record.is_first ? ~issuer : UINT64_MAX;
        if ((*refusing & issuer) == 0 && !oriel_exposure_holds(exposure, &task.piece)) {
            *refusing |= issuer;
            report(reply, &task);
        }
        bool is_refused = (*refusing & issuer) != 0;
        oriel_chunk_kind_t kind = is_refused ? ORIEL_CHUNK_SKIPPED : ORIEL_CHUNK_DATA;
        char *result = task.fetched > 0 ? add_chunk(reply, kind, task.fetched) : NULL;
        if (!is_refused)
            execute(exposure, &task, result);
    }
    return true;
}
