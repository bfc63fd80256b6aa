#include "proto/message_stream.h"

#include "data/pack.h"
#include "gpu/stage.h"
#include "progress/engine.h"
#include "proto/message.h"
#include "transport/transport.h"

#include <stdlib.h>

/* Flow control: a stream runs at most its credit ahead of the target's replies. A batch uses up its
 * length and a fixed charge, which also bounds how many messages are in flight. Between neighbours
 * the credit fits the target's inbox. */
enum { CREDIT_SHM = 192 << 10, CREDIT_NETWORK = 2 << 20, BATCH_CHARGE = 1024 };

/* A call with a request does not wait for credit. Its batches are held, and leave as replies come,
 * until the process holds this much. */
enum { HELD_MAX = 16 << 20 };

static UCS_LIST_HEAD(unsent);
static int64_t held_bytes;

/* The progress thread cannot tell whether the application is still adding to a batch, so it leaves
 * each for one whole tick. An application that polls has stopped adding. */
static int send_unsent(oriel_poll_mode_t mode)
{
    if (mode == ORIEL_POLL_QUICK || mode == ORIEL_POLL_THREAD)
        return 0;
    oriel_stream_t *stream, *next;
    ucs_list_for_each_safe (stream, next, &unsent, unsent) {
        if (mode == ORIEL_POLL_TICK && !stream->is_stale) {
            stream->is_stale = true;
        } else if (oriel_fairlock_try(&stream->target->lock)) {
            oriel_stream_send(stream, 0, NULL);
            oriel_fairlock_release(&stream->target->lock);
        }
    }
    return 0;
}

static oriel_callback_t sending = {.poll = send_unsent};

static void update_needs(void)
{
    oriel_callback_set_needs(&sending, !ucs_list_is_empty(&unsent)
                                           ? ORIEL_NEED_POLLS | ORIEL_NEED_TICKS
                                       : held_bytes > 0 ? ORIEL_NEED_TICKS
                                                        : 0);
}

void oriel_message_init(void)
{
    oriel_callback_register(&sending);
}

void oriel_message_prepare(oriel_target_t *target)
{
    ORIEL_ASSERT_ENGINE_LOCKED();
    oriel_stream_t *stream = oriel_state_make(&target->states, ORIEL_STATE_MESSAGE, sizeof *stream);
    if (stream->target != NULL)
        return;
    stream->target = target;
    /* A neighbour may reply through the inbox even where requests cannot go that way. */
    stream->limit =
        target->process->is_neighbour ? ORIEL_INBOX_MESSAGE_MAX : ORIEL_NETWORK_MESSAGE_MAX;
    ucs_list_head_init(&stream->replies.requests);
    ucs_list_head_init(&stream->held);
}

bool oriel_message_is_quiet(const oriel_target_t *target)
{
    const oriel_stream_t *stream = oriel_stream_of(target);
    return stream == NULL ||
           oriel_sequence_has_reached(&stream->replies, oriel_load_relaxed(&stream->unconfirmed));
}

static uint64_t credit_of(const oriel_stream_t *stream)
{
    return oriel_target_is(stream->target, ORIEL_TARGET_SHM) ? CREDIT_SHM : CREDIT_NETWORK;
}

static bool has_credit_after(const oriel_stream_t *stream, uint64_t number)
{
    return number <= oriel_load_acquire(&stream->replies.completed) + credit_of(stream);
}

bool oriel_stream_lacks_credit(const oriel_stream_t *stream)
{
    return !has_credit_after(stream, stream->sent);
}

ORIEL_INLINE void transmit(oriel_stream_t *stream, oriel_header_t header, oriel_message_t *batch,
                           oriel_completion_t *completion)
{
    oriel_target_t *target = stream->target;
    stream->transmitted = header.value;
    oriel_win_send_message(target->win, target->rank, target->process, header, batch, completion);
}

static ORIEL_OUT_OF_LINE void hold(oriel_stream_t *stream, oriel_header_t header,
                                   oriel_message_t *batch, oriel_completion_t *completion)
{
    memcpy(batch->data, &header, sizeof header);
    batch->completion = completion;
    oriel_message_queue(&stream->held, batch);
    held_bytes += batch->length + BATCH_CHARGE;
}

static ORIEL_OUT_OF_LINE void transmit_held(oriel_stream_t *stream)
{
    for (oriel_message_t *batch; has_credit_after(stream, stream->transmitted) &&
                                 (batch = oriel_message_pop(&stream->held)) != NULL;) {
        oriel_header_t header;
        oriel_completion_t *completion = batch->completion;
        memcpy(&header, batch->data, sizeof header);
        held_bytes -= batch->length + BATCH_CHARGE;
        transmit(stream, header, batch, completion);
        if (completion != NULL)
            atomic_fetch_sub(&completion->pending, 1);
    }
    update_needs();
}

static void expect_reply(oriel_stream_t *stream, bool expects)
{
    if (expects != stream->expects_reply)
        oriel_transport_expect_reply(stream->target->process, expects ? 1 : -1);
    stream->expects_reply = expects;
}

static void open_batch(oriel_stream_t *stream)
{
    stream->batch = oriel_message_new(0);
    stream->batch->length = sizeof(oriel_header_t);
    stream->written += BATCH_CHARGE;
    stream->result_bytes = 0;
    stream->is_stale = stream->is_lent = false;
    oriel_store_relaxed(&stream->unconfirmed, UINT64_MAX);
    ucs_list_add_tail(&unsent, &stream->unsent);
    update_needs();
    oriel_target_set_pending(stream->target);
}

void oriel_stream_send(oriel_stream_t *stream, unsigned flags, oriel_completion_t *completion)
{
    ORIEL_ASSERT_LOCKED(&stream->target->lock);
    if (stream->batch == NULL)
        open_batch(stream);
    if (stream->written - stream->requested >= credit_of(stream) / 4 || stream->is_lent)
        flags |= ORIEL_BATCH_ACK;
    if (stream->result_bytes > 0 || stream->is_lent)
        stream->fetching = stream->written;
    if ((flags & ORIEL_BATCH_ACK) != 0 || stream->result_bytes > 0) {
        stream->requested = stream->written;
        expect_reply(stream, true);
    }
    if ((flags & ORIEL_BATCH_ZERO_COPY) != 0)
        oriel_store_relaxed(&stream->reading, stream->written);
    oriel_message_t *batch = stream->batch;
    assert(batch->length + (int64_t)batch->parts[1].iov_len <= stream->limit);
    bool must_hold = oriel_stream_lacks_credit(stream);
    stream->batch = NULL;
    stream->sent = stream->written;
    stream->destinations_sent = stream->destinations_end;
    oriel_store_relaxed(&stream->unconfirmed, stream->sent);
    oriel_header_t header = {.value = stream->sent,
                             .kind = ORIEL_MSG_BATCH,
                             .flags = (uint8_t)flags,
                             .extra = (uint16_t)(stream->result_bytes / ORIEL_WIRE_UNIT)};
    if (ORIEL_UNLIKELY(must_hold))
        hold(stream, header, batch, completion);
    else
        transmit(stream, header, batch, completion);
    ucs_list_del(&stream->unsent);
    if (ucs_list_is_empty(&unsent))
        update_needs();
}

static bool must_wait(const oriel_stream_t *stream)
{
    return oriel_stream_lacks_credit(stream) && (!stream->may_hold || held_bytes >= HELD_MAX);
}

void oriel_stream_renew(oriel_wait_t *wait, oriel_stream_t *stream)
{
    oriel_engine_lock();
    if (stream->batch != NULL)
        oriel_stream_send(stream, 0, NULL);
    stream->target->win->stats.round_trips += must_wait(stream);
    while (must_wait(stream))
        oriel_wait_step_locked(wait, "earlier operations to be served", stream->target->rank);
    open_batch(stream);
    oriel_engine_unlock();
}

void oriel_stream_grow_batch(oriel_stream_t *stream)
{
    oriel_message_t *small = stream->batch;
    oriel_engine_lock();
    stream->batch = oriel_message_copy(small->data, small->length, stream->limit);
    oriel_message_free(small);
    oriel_engine_unlock();
}

static oriel_destination_t *destination_at(const oriel_stream_t *stream, uint32_t position)
{
    return &stream->destinations[position & (stream->destinations_capacity - 1)];
}

/* Doubling a full ring in place leaves each entry valid at its position if both halves are equal.
 */
static ORIEL_OUT_OF_LINE void grow_destinations(oriel_stream_t *stream)
{
    size_t old = stream->destinations_capacity, size = sizeof *stream->destinations;
    oriel_engine_lock();
    stream->destinations_capacity = old == 0 ? 4 : 2 * (uint32_t)old;
    stream->destinations =
        oriel_must(realloc(stream->destinations, stream->destinations_capacity * size));
    memcpy(stream->destinations + old, stream->destinations, old * size);
    oriel_engine_unlock();
}

ORIEL_INLINE void add_destination(oriel_stream_t *stream, oriel_destination_t destination)
{
    ORIEL_ASSERT_LOCKED(&stream->target->lock);
    if (ORIEL_UNLIKELY(stream->destinations_end - oriel_load_acquire(&stream->destinations_first) ==
                       stream->destinations_capacity))
        grow_destinations(stream);
    *destination_at(stream, stream->destinations_end++) = destination;
}

void oriel_stream_expect(oriel_stream_t *stream, const oriel_vector_t *vector, oriel_type_t type)
{
    add_destination(stream, (oriel_destination_t){*vector, NULL, type, stream->gpu_thread});
}

/* The program may free its datatype before the reply comes, so the table is copied. */
static oriel_piece_t *copy_piece(const oriel_piece_t *piece)
{
    const oriel_runs_t *runs = &piece->runs;
    size_t offsets = (size_t)runs->count * sizeof(int64_t);
    size_t totals = runs->length > 0 ? 0 : offsets + sizeof(int64_t);
    oriel_piece_t *copy = oriel_must(malloc(sizeof *copy + offsets + totals));
    *copy = *piece;
    copy->runs.offsets = memcpy(copy + 1, runs->offsets, offsets);
    if (totals > 0)
        copy->runs.totals = memcpy((char *)(copy + 1) + offsets, runs->totals, totals);
    return copy;
}

void oriel_stream_expect_piece(oriel_stream_t *stream, const oriel_piece_t *piece,
                               oriel_type_t type)
{
    oriel_piece_t *copy = piece->runs.count > 0 ? copy_piece(piece) : NULL;
    add_destination(stream, (oriel_destination_t){piece->vector, copy, type, stream->gpu_thread});
}

static void note_error(oriel_stream_t *stream, oriel_range_error_t error)
{
    uint64_t request = UINT64_C(1) << ORIEL_THREAD_REQUEST;
    if ((error.threads & request) != 0 && stream->failure == NULL)
        stream->failure = memcpy(oriel_must(malloc(sizeof error)), &error, sizeof error);
    error.threads &= ~request;
    if (error.threads != 0)
        oriel_range_error_add(&stream->target->error, error);
}

static ORIEL_OUT_OF_LINE void
deliver_to_gpu(oriel_stream_t *stream, const oriel_destination_t *destination, const char *data)
{
    oriel_piece_t piece = destination->piece != NULL
                              ? *destination->piece
                              : (oriel_piece_t){.vector = destination->vector};
    if (data != NULL && !oriel_gpu_update((oriel_memory_t){0, NULL}, &piece,
                                          (oriel_gpu_update_t){destination->type, ORIEL_OP_REPLACE,
                                                               .origin = data})) {
        note_error(stream, oriel_range_error_of_gpu(destination->gpu_thread - 1));
        stream->has_lost_result |= destination->gpu_thread - 1 == ORIEL_THREAD_REQUEST;
    }
    free(destination->piece);
}

/* With no `data`, passes over the destinations and leaves their bytes as they are. */
static bool deliver(oriel_stream_t *stream, const char *data, int64_t length)
{
    uint32_t position = oriel_load_relaxed(&stream->destinations_first);
    for (int64_t done = 0; done < length;) {
        if (position == stream->destinations_sent)
            return false;
        const oriel_destination_t *destination = destination_at(stream, position);
        const oriel_vector_t *to = &destination->vector;
        if (to->length * to->rows > length - done)
            return false;
        if (ORIEL_UNLIKELY(destination->gpu_thread != 0)) {
            deliver_to_gpu(stream, destination, data != NULL ? data + done : NULL);
        } else if (ORIEL_UNLIKELY(destination->piece != NULL)) {
            if (data != NULL)
                oriel_piece_scatter(destination->piece, 0, destination->type, ORIEL_OP_REPLACE,
                                    data + done);
            free(destination->piece);
        } else if (data != NULL) {
            oriel_kernels->reduce[destination->type][ORIEL_OP_REPLACE](
                oriel_pointer(to->start), to->stride, data + done, to->length, to->length,
                to->rows);
        }
        done += to->length * to->rows;
        oriel_store_release(&stream->destinations_first, ++position);
    }
    return true;
}

/* A refusal lasts to the end of its operation, so a request is refused if its last result was
 * skipped, or if a driver has failed since the one before. The search goes on from `link`, and
 * returns where it has got to. */
static ORIEL_OUT_OF_LINE ucs_list_link_t *refuse_request(oriel_stream_t *stream,
                                                         ucs_list_link_t *link)
{
    for (; link != &stream->replies.requests; link = link->next) {
        oriel_dev_request_t *request = ucs_container_of(link, oriel_dev_request_t, link);
        if (request->fetched == stream->delivered && request->target != NULL) {
            request->is_refused = true;
            if (stream->failure != NULL)
                memcpy(request->error.gpu_failure, stream->failure->gpu_failure,
                       ORIEL_GPU_FAILURE_MAX);
            free(stream->failure);
            stream->failure = NULL;
            stream->has_lost_result = false;
        }
        if (request->fetched >= stream->delivered)
            break;
    }
    return link;
}

static bool read_results(oriel_stream_t *stream, const char *next, int64_t length)
{
    oriel_result_t result;
    ucs_list_link_t *request = stream->replies.requests.next;
    while (length >= (int64_t)sizeof result) {
        memcpy(&result, next, sizeof result);
        const char *data = result.kind == ORIEL_RESULT_SKIPPED ? NULL : next + sizeof result;
        int64_t taken = (int64_t)sizeof result +
                        (data == NULL ? 0 : oriel_round_up(result.length, ORIEL_WIRE_UNIT));
        if (taken > length)
            return false;
        if (result.kind != ORIEL_RESULT_ERROR) {
            if (!deliver(stream, data, result.length))
                return false;
            stream->delivered += result.length;
            if (ORIEL_UNLIKELY(data == NULL || stream->has_lost_result))
                request = refuse_request(stream, request);
        } else if (result.length == sizeof(oriel_range_error_t)) {
            oriel_range_error_t error;
            memcpy(&error, data, sizeof error);
            note_error(stream, error);
        }
        next += taken;
        length -= taken;
    }
    return length == 0;
}

bool oriel_message_receive_reply(oriel_dev_win_t *win, const oriel_received_t *message)
{
    oriel_target_t *target = oriel_target_find(win, message->header.rank);
    oriel_stream_t *stream = target != NULL ? oriel_stream_of(target) : NULL;
    uint64_t number = message->header.value;
    if (stream == NULL || number > stream->transmitted ||
        oriel_sequence_has_reached(&stream->replies, number) ||
        !read_results(stream, message->payload, message->length))
        return false;
    if (number >= stream->requested)
        expect_reply(stream, false);
    oriel_sequence_complete(&stream->replies, number);
    if (ORIEL_UNLIKELY(!ucs_list_is_empty(&stream->held)))
        transmit_held(stream);
    return true;
}

void oriel_stream_cleanup(oriel_stream_t *stream)
{
    assert(stream->batch == NULL && ucs_list_is_empty(&stream->held));
    expect_reply(stream, false);
    for (uint32_t position = oriel_load_relaxed(&stream->destinations_first);
         position != stream->destinations_end; position++)
        free(destination_at(stream, position)->piece);
    free(stream->failure);
    free(stream->destinations);
}
