/* The message protocol's state for one target. It is private to the protocol's files. */
#ifndef ORIEL_UCX_PROTO_MESSAGE_STREAM_H
#define ORIEL_UCX_PROTO_MESSAGE_STREAM_H

#include "proto/message_format.h"
#include "proto/proto.h"

/* Where some fetched bytes belong. */
typedef struct oriel_destination {
    oriel_vector_t vector;
    oriel_piece_t *piece; /* NULL, or if the rows have gaps, a copy that owns its table */
    oriel_type_t type;
    int gpu_thread; /* 0 for host memory; otherwise whom to tell of a failure, plus one */
} oriel_destination_t;

/* Sequence numbers grow by the bytes that a batch sends and fetches, so that the same numbers serve
 * for flow control. */
typedef struct oriel_stream {
    oriel_target_t *target;
    int64_t limit; /* of a batch, and of its reply */

    /* Under the target's lock. */
    uint64_t written;     /* the open batch's sequence number so far */
    int64_t result_bytes; /* that its reply will hold */
    uint64_t expected;    /* the bytes of all results so far */
    uint32_t destinations_end;
    int gpu_thread; /* for the destinations that are being added */
    bool may_hold;  /* the operation that is being written has a request, and must not wait */
    bool is_lent;   /* its buffer stays in use until the open batch has had a reply */

    /* These change only under both locks. */
    oriel_message_t *batch;            /* being filled, or NULL */
    oriel_destination_t *destinations; /* a ring, oldest first */
    uint32_t destinations_capacity, destinations_sent;
    uint64_t sent;      /* the last batch that was closed */
    uint64_t requested; /* the last that will get a reply */
    uint64_t fetching;  /* the last that fetches */

    /* Under the engine's lock. */
    _Atomic(uint64_t)
        unconfirmed;           /* the last that a flush must wait for; UINT64_MAX if one is open */
    _Atomic(uint64_t) reading; /* the last whose reply may be sent straight from the window */
    uint64_t unawaited;        /* the last with operations that only MPI_Win_wait is to wait for */
    oriel_sequence_t replies;
    uint64_t delivered;           /* how much of `expected` they have brought */
    oriel_range_error_t *failure; /* of a driver, for the request that they are bringing, or NULL */
    bool has_lost_result; /* that failure was here, so no result of the request will be skipped */
    ucs_list_link_t held; /* closed batches that wait for credit */
    uint64_t transmitted; /* the last before those */
    _Atomic(uint32_t) destinations_first;
    bool expects_reply;
    ucs_list_link_t unsent; /* among all streams with an open batch */
    bool is_stale;          /* the progress thread has seen it there */
} oriel_stream_t;

enum {
    ORIEL_RECORD_MAX = sizeof(oriel_record_t) + sizeof(oriel_record_rows_t) + ORIEL_WIRE_UNIT,
    ORIEL_REPLY_OVERHEAD =
        sizeof(oriel_header_t) + ORIEL_RESULT_ERROR_BYTES + sizeof(oriel_result_t) + ORIEL_WIRE_UNIT
};

ORIEL_INLINE oriel_stream_t *oriel_stream_of(const oriel_target_t *target)
{
    return (oriel_stream_t *)oriel_state_of(&target->states, ORIEL_STATE_MESSAGE);
}

/* Under both locks: sends the open batch, or an empty one. `completion` may be NULL. */
void oriel_stream_send(oriel_stream_t *stream, unsigned flags, oriel_completion_t *completion);

/* The rest are called under the target's lock alone. */

/* Sends the open batch, if there is one, and opens another. In between it waits if the stream has
 * run too far ahead of the target, unless batches may be held and there is room for more. */
void oriel_stream_renew(oriel_wait_t *wait, oriel_stream_t *stream);
/* Whether the open batch would be held if it were sent now. */
bool oriel_stream_lacks_credit(const oriel_stream_t *stream);
/* A batch starts in a small buffer. This moves it to one that holds the limit. */
void oriel_stream_grow_batch(oriel_stream_t *stream);
/* Each adds a destination. Those of one record must add up to its result. */
void oriel_stream_expect(oriel_stream_t *stream, const oriel_vector_t *vector, oriel_type_t type);
void oriel_stream_expect_piece(oriel_stream_t *stream, const oriel_piece_t *piece,
                               oriel_type_t type);

/* Under the engine's lock, for a window that is being freed. */
void oriel_stream_cleanup(oriel_stream_t *stream);

#endif
