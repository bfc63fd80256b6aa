/* A protocol is one way to carry an operation to a target. Each keeps its state to itself, and
 * select.c chooses among them. */
#ifndef ORIEL_UCX_PROTO_PROTO_H
#define ORIEL_UCX_PROTO_PROTO_H

#include "progress/wait.h"
#include "win/range.h"
#include "win/request.h"

#include <stdio.h>

enum { ORIEL_NO_COUNTER = -1 };

/* One operation, while its call lasts. */
typedef struct oriel_operation {
    oriel_action_t action;
    oriel_access_t *access;
    int counter; /* to increment at the target afterwards, or ORIEL_NO_COUNTER */
    oriel_wait_t wait;
    oriel_range_t range;
    unsigned gpu_sides; /* which of its buffers have GPU memory; see gpu/apply.h */
    int thread;         /* the caller's number, if the target may refuse the operation */
    bool may_wait;      /* a round trip to prepare the protocol is worth its while */
} oriel_operation_t;

typedef enum oriel_outcome {
    ORIEL_STARTED,
    ORIEL_PASSED, /* nothing was done, and the next protocol should be tried */
    ORIEL_FAILED /* a GPU's driver has failed, which has been described */,
    ORIEL_REFUSED /* the target has said that it is out of range */
} oriel_outcome_t;

/* How far a flush takes the operations. */
typedef enum oriel_level {
    ORIEL_LEVEL_LOCAL,   /* their buffers are free */
    ORIEL_LEVEL_ORDERED, /* that, and they take effect before the flush's notice */
    ORIEL_LEVEL_REMOTE,  /* they are complete at the target */
    ORIEL_LEVEL_CLOSE    /* the same, at the end of an epoch */
} oriel_level_t;

typedef struct oriel_flush {
    oriel_level_t level;
    /* ORIEL_BATCH flags for the target's synchronization, or 0. They travel with the last batch. */
    unsigned notice;
    oriel_completion_t notices; /* their sends */
} oriel_flush_t;

/* A protocol numbers what it starts for a target, and completes it in that order. */
typedef struct oriel_sequence {
    _Atomic(uint64_t) completed;
    ucs_list_link_t requests; /* under the engine's lock; the first is the next to complete */
} oriel_sequence_t;

/* What a flush has to wait for. With no sequence, nothing. */
typedef struct oriel_due {
    const oriel_sequence_t *sequence;
    uint64_t number;
} oriel_due_t;

typedef struct oriel_proto {
    const char *name;
    /* Sets the access's route, and its request if one is wanted and needed. If the protocol has a
     * flush, the caller holds the target's lock. A notified operation must be complete at the
     * target on return, except in the message protocol, which increments the counter itself. */
    oriel_outcome_t (*start)(oriel_target_t *target, oriel_operation_t *operation);

    /* The rest are NULL in a protocol whose operations are complete when `start` returns. They run
     * under the engine's lock, and for a target only once the protocol has a state there. */
    oriel_state_owner_t owner;
    /* Also under the target's lock. Never waits. */
    oriel_due_t (*flush)(oriel_target_t *target, oriel_flush_t *flush);
    /* Whether a flush to that level would have nothing to do. */
    bool (*is_idle)(const oriel_target_t *target, oriel_level_t level);
    /* Prints what is outstanding, for a job that is stuck. */
    void (*describe)(const oriel_target_t *target, FILE *out);
    /* Optional: returns once no origin can reach a region that has just left the table. */
    void (*detach)(oriel_wait_t *wait, oriel_dev_win_t *win, int64_t start);
    /* For a window that every rank has finished with. */
    void (*cleanup)(oriel_dev_win_t *win);
} oriel_proto_t;

extern ORIEL_HIDDEN const oriel_proto_t oriel_proto_mapped, oriel_proto_copy, oriel_proto_rdma,
    oriel_proto_atomics, oriel_proto_gpu, oriel_proto_message;

/* Describes the failure that this thread has just had in gpu/. */
static inline oriel_outcome_t oriel_operation_fail_in_gpu(const oriel_target_t *target)
{
    oriel_range_error_t error = oriel_range_error_of_gpu(0);
    oriel_range_error_fail(&error, target->rank);
    return ORIEL_FAILED;
}

/* Threads are numbered as they come, so that a target's refusal reaches the one that earned it. A
 * later thread shares an earlier one's number, and the last two are the message protocol's: for a
 * refusal that goes to a request, and for one that the operation itself waits for. */
enum { ORIEL_THREAD_REQUEST = 62, ORIEL_THREAD_AWAITING, ORIEL_THREAD_NUMBERS };

/* Both under the engine's lock. The first gives a request that completes with `number`, which is
 * not below that of an earlier one. */
static inline oriel_dev_request_t *oriel_sequence_add_request(oriel_sequence_t *sequence, int rank,
                                                              uint64_t number)
{
    oriel_dev_request_t *request = oriel_request_new(rank);
    request->sequence = number;
    ucs_list_add_tail(&sequence->requests, &request->link);
    return request;
}

static inline void oriel_sequence_complete(oriel_sequence_t *sequence, uint64_t number)
{
    ucs_list_link_t *requests = &sequence->requests;
    while (!ucs_list_is_empty(requests) &&
           ucs_list_head(requests, oriel_dev_request_t, link)->sequence <= number)
        oriel_request_complete(ucs_list_extract_head(requests, oriel_dev_request_t, link));
    oriel_store_release(&sequence->completed, number);
}

ORIEL_INLINE bool oriel_sequence_has_reached(const oriel_sequence_t *sequence, uint64_t number)
{
    return oriel_load_acquire(&sequence->completed) >= number;
}

/* The origin's buffer of a put or get. */
ORIEL_INLINE const oriel_buffer_t *oriel_operation_buffer(const oriel_operation_t *operation)
{
    return operation->action == ORIEL_ACTION_PUT ? &operation->access->origin
                                                 : &operation->access->result;
}

#endif
