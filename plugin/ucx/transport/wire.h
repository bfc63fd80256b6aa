/* The header of every message. Both ends have one byte order, and nothing in a
 * message is aligned. Each kind's payload is defined by the file that sends it. */
#ifndef ORIEL_UCX_TRANSPORT_WIRE_H
#define ORIEL_UCX_TRANSPORT_WIRE_H

#include <stdbool.h>
#include <stdint.h>

/* Each kind of message, its name in the log, and whether it is a reply. */
#define ORIEL_MESSAGE_KINDS(X)                                                                     \
    X(BATCH, "batch", false)                                                                       \
    X(BATCH_REPLY, "batch reply", true)                                                            \
    X(COPY_HELP, "request to share a copy", false)                                                 \
    X(RKEY_QUERY, "rkey query", false)                                                             \
    X(RKEY_REPLY, "rkey", true)                                                                    \
    X(GPU_QUERY, "query for a GPU handle", false)                                                  \
    X(GPU_HANDLE, "GPU handle", true)                                                              \
    X(GPU_WITHDRAW, "withdrawal of GPU memory", false)                                             \
    X(LOCK, "lock request", false)                                                                 \
    X(LOCK_REPLY, "lock grant", true)                                                              \
    X(LOCK_SWITCH, "step of the global lock", false)                                               \
    X(POST, "post", false)                                                                         \
    X(BARRIER, "barrier", false)                                                                   \
    X(COUNTERS_QUERY, "counter query", false)                                                      \
    X(COUNTERS_REPLY, "number of counters", true)                                                  \
    X(EXTENT, "window size", false)                                                                \
    X(ADDRESSES, "addresses", false) /* names a group in place of a window */

#define ORIEL_MESSAGE_KIND(kind, name, is_reply) ORIEL_MSG_##kind,
typedef enum { ORIEL_MESSAGE_KINDS(ORIEL_MESSAGE_KIND) ORIEL_MSG_KINDS } oriel_message_kind_t;

typedef struct oriel_header {
    uint64_t window; /* an id that is never reused */
    uint64_t value;  /* a sequence number, or whatever the kind says */
    int32_t rank;    /* the sender's */
    uint8_t kind;
    uint8_t flags; /* these two also depend on the kind */
    uint16_t extra;
} oriel_header_t;

/* A batch's flags. The target acts on the first two once it has applied the batch. */
enum {
    ORIEL_BATCH_UNLOCK = 3,    /* these bits are an oriel_hold_t to release */
    ORIEL_BATCH_COMPLETE = 4,  /* the origin has called MPI_Win_complete */
    ORIEL_BATCH_ACK = 8,       /* reply even if nothing is fetched */
    ORIEL_BATCH_ZERO_COPY = 16 /* it is one get, whose reply may be sent from the window itself */
};

/* A message that has arrived. The payload lasts only while it is being handled. */
typedef struct oriel_received {
    oriel_header_t header;
    const char *payload;
    int64_t length;
} oriel_received_t;

#endif
