/* The format of messages. Both ends have one byte order. Nothing in a message is aligned.
 *
 * A batch is a header and records, each record one piece of one operation followed by its data. A
 * reply is a header and chunks, one for each record that fetches, in the same order. */
#ifndef ORIEL_UCX_DATA_WIRE_H
#define ORIEL_UCX_DATA_WIRE_H

#include "data/apply.h"

typedef enum oriel_kind {
    ORIEL_KIND_BATCH,
    ORIEL_KIND_REPLY,
    ORIEL_KIND_LOCK,   /* a request; `extra` is the kind */
    ORIEL_KIND_LOCKED, /* its reply; `extra` is the hold */
    ORIEL_KIND_SWITCH, /* of the global lock; `extra` is the step, and `mark` its value */
    ORIEL_KIND_POST,
    ORIEL_KIND_ARRIVAL,   /* at a barrier */
    ORIEL_KIND_ADDRESSES, /* names a group instead of a window; see wireup/leaders.c */
    ORIEL_KIND_EXTENT, /* the sender's size and unit follow; ORIEL_FLAG_ACK asks for the other's */
    ORIEL_KIND_OFFER   /* of half a kernel copy; its `mark` is the word of the open offer */
} oriel_kind_t;

/* Of a batch. The target does these after the records. */
enum {
    ORIEL_FLAG_UNLOCK = 3, /* these bits are the hold to release */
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

typedef struct oriel_offer {
    int64_t offset; /* in the window */
    int64_t buffer; /* an address at the origin */
    int32_t bytes, is_put;
} oriel_offer_t;

/* Data is padded to a multiple of this. */
enum { ORIEL_WIRE_UNIT = 8 };

/* An issuer is one of an origin's threads. The records of different issuers may interleave. */
enum { ORIEL_ISSUERS = 64 };

typedef struct oriel_record {
    uint8_t action, op, type;
    uint8_t issuer : 7;
    uint8_t is_first : 1; /* of its operation; a refusal lasts until the issuer's next first */
    uint32_t length;      /* of a single run; 0 if an oriel_shape_t follows */
    int64_t start;
} oriel_record_t;

/* ORIEL_ACTION_RAISE and ORIEL_ACTION_BOARD have no data, and a length of this. The first names its
 * counter in `start`. It follows its operation's last record and shares its refusal, or with
 * `is_first` stands alone. The second fetches a uint32_t. */
enum { ORIEL_BOARD_RECORD_LENGTH = sizeof(uint32_t) };

/* The first record of an operation, but for its place. */
ORIEL_INLINE oriel_record_t oriel_record_begin(oriel_action_t action, int issuer,
                                               const oriel_access_t *access)
{
    oriel_type_t type = action >= ORIEL_ACTION_ACCUMULATE ? access->type : ORIEL_TYPE_UINT8;
    oriel_record_t record = {(uint8_t)action,
                             (uint8_t)oriel_action_op(action, access),
                             (uint8_t)type,
                             (uint8_t)issuer,
                             true,
                             0,
                             0};
    return record;
}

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

/* The first range that was refused, and a bit for each issuer that had one refused. */
typedef struct oriel_refusal {
    int64_t start, length;
    uint64_t issuers;
} oriel_refusal_t;

enum { ORIEL_REFUSAL_BYTES = sizeof(oriel_chunk_t) + sizeof(oriel_refusal_t) };

/* A length of 0 means that there is no rkey. */
typedef struct oriel_packed_key {
    uint32_t length;
    char bytes[484];
} oriel_packed_key_t;

/* What a target reads and writes in an origin's memory, by RDMA, to take back a region's rkey. */
typedef struct oriel_lease {
    uint64_t is_revoked; /* the target sets it */
    uint64_t in_use;     /* the serial of the query while the origin has a transfer under way */
} oriel_lease_t;

/* The data of ORIEL_ACTION_KEY, cut off after the key's last byte. For a window that is not dynamic
 * it is all zeros. */
typedef struct oriel_key_query {
    uint64_t serial;
    uint64_t oldest_unanswered; /* the serial of this query or an earlier one */
    int64_t lease;              /* an address at the origin, which `key` opens */
    oriel_packed_key_t key;
} oriel_key_query_t;

/* What it fetches: the window or region that holds the record's start, and its rkey. The chunk is
 * skipped if there is none, or if the answer to an earlier query is still on its way. */
typedef struct oriel_grant {
    int64_t start, end;
    int64_t base; /* the address of offset 0 */
    oriel_packed_key_t key;
} oriel_grant_t;

#endif
