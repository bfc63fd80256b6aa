/* The format of messages. Both ends have one byte order. Nothing in a message is aligned.
 *
 * A batch is a header and records, each record one piece of one operation followed by its data. A
 * reply is a header and chunks, one for each record that fetches, in the same order. */
#ifndef ORIEL_UCX_ROUTE_WIRE_H
#define ORIEL_UCX_ROUTE_WIRE_H

#include "fabric/transport.h"

typedef enum oriel_kind {
    ORIEL_KIND_BATCH,
    ORIEL_KIND_REPLY,
    ORIEL_KIND_POST,
    ORIEL_KIND_ARRIVAL /* at a barrier */
} oriel_kind_t;

/* Of a batch. The target takes the lock before the records, and does the rest after them. */
enum {
    ORIEL_FLAG_LOCK = 1,
    ORIEL_FLAG_UNLOCK = 2,
    ORIEL_FLAG_EXCLUSIVE = 4, /* the kind of either */
    ORIEL_FLAG_COMPLETE = 8,
    ORIEL_FLAG_ACK = 16 /* reply even if nothing is fetched */
};

typedef struct oriel_header {
    uint64_t window; /* an id that is never reused */
    uint64_t mark;   /* the stream's position, which the reply echoes; or a barrier's number */
    int32_t rank;    /* the sender's */
    uint8_t kind, flags;
    uint16_t extra; /* a batch's chunks, in units of ORIEL_WIRE_UNIT; or a barrier's round */
} oriel_header_t;

/* Data is padded to a multiple of this. */
enum { ORIEL_WIRE_UNIT = 8 };

typedef struct oriel_record {
    uint8_t action, op, type;
    uint8_t is_first; /* of its operation; a refusal lasts until the next first record */
    uint32_t length;  /* of a single run; 0 if an oriel_shape_t follows */
    int64_t start;
} oriel_record_t;

typedef struct oriel_shape {
    int64_t length, rows, stride;
} oriel_shape_t;

typedef enum oriel_chunk_kind {
    ORIEL_CHUNK_DATA,    /* `length` bytes follow */
    ORIEL_CHUNK_SKIPPED, /* they were refused */
    ORIEL_CHUNK_REFUSAL  /* an oriel_refusal_t follows; at most one in a reply */
} oriel_chunk_kind_t;

typedef struct oriel_chunk {
    uint32_t kind, length;
} oriel_chunk_t;

/* The range that was refused. A length of 0 means none. */
typedef struct oriel_refusal {
    int64_t start, length;
} oriel_refusal_t;

enum { ORIEL_REFUSAL_BYTES = sizeof(oriel_chunk_t) + sizeof(oriel_refusal_t) };

/* What ORIEL_ACTION_KEY fetches. */
typedef struct oriel_grant {
    int64_t base; /* the address of offset 0 */
    oriel_key_t key;
} oriel_grant_t;

#endif
