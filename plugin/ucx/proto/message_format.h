/* The payloads of the message protocol.
 *
 * A batch is a list of records. Each is one piece of one operation, followed by its data. The
 * header's value is the batch's sequence number, and its `extra` the size of the results that it
 * asks for, in units of ORIEL_WIRE_UNIT.
 *
 * A reply repeats that sequence number. It is a list of results, one for each record that fetches,
 * in the same order. They carry no addresses, so no reply can direct a byte elsewhere. */
#ifndef ORIEL_UCX_PROTO_MESSAGE_FORMAT_H
#define ORIEL_UCX_PROTO_MESSAGE_FORMAT_H

#include "win/target.h"

/* Data is padded to a multiple of this. */
enum { ORIEL_WIRE_UNIT = 8 };

/* A record's action is an oriel_action_t, or one of these two, which have no data. */
enum {
    /* Refuses the operation unless the piece is exposed. `op` is ORIEL_OP_NO_OP for a get. */
    ORIEL_RECORD_CHECK = ORIEL_ACTION_COUNT,
    /* Adds one to the notification counter `start`, unless the operation was refused. */
    ORIEL_RECORD_INCREMENT,
    ORIEL_RECORD_ACTIONS
};

typedef struct oriel_record {
    uint8_t action, op, type;
    uint8_t thread : 6;   /* the origin's, to be named if the operation is refused */
    uint8_t has_runs : 1; /* its rows have gaps, and an oriel_record_runs_t precedes the data */
    uint8_t is_first : 1; /* of its operation; a refusal lasts until the next such record */
    uint32_t length;      /* of a single row; 0 if an oriel_record_rows_t follows */
    int64_t start;
} oriel_record_t;

typedef struct oriel_record_rows {
    int64_t length, rows, stride;
} oriel_record_rows_t;

/* The runs of one row. Their offsets from its start follow, and then, if `length` is 0, their
 * lengths in 4 bytes each. Both arrays are unsigned, and padded like data. */
typedef struct oriel_record_runs {
    uint16_t count;       /* from 1 to ORIEL_RECORD_RUNS_MAX */
    uint16_t offset_size; /* 4 or 8 */
    uint32_t length;      /* of every run, or 0 */
} oriel_record_runs_t;

enum { ORIEL_RECORD_RUNS_MAX = 1024 };

typedef enum oriel_result_kind {
    ORIEL_RESULT_DATA,    /* `length` bytes follow */
    ORIEL_RESULT_SKIPPED, /* they were refused */
    ORIEL_RESULT_ERROR    /* an oriel_range_error_t follows; at most one in a reply */
} oriel_result_kind_t;

typedef struct oriel_result {
    uint32_t kind, length;
} oriel_result_t;

enum { ORIEL_RESULT_ERROR_BYTES = sizeof(oriel_result_t) + sizeof(oriel_range_error_t) };

#endif
