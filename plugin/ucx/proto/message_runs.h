/* A record's table of runs, which lets one record carry many blocks of an irregular type. */
#ifndef ORIEL_UCX_PROTO_MESSAGE_RUNS_H
#define ORIEL_UCX_PROTO_MESSAGE_RUNS_H

#include "proto/message_format.h"

/* The arrays of a table that has been read. */
typedef struct oriel_runs_room {
    int64_t offsets[ORIEL_RECORD_RUNS_MAX], totals[ORIEL_RECORD_RUNS_MAX + 1];
} oriel_runs_room_t;

/* The bytes that `count` of a piece's runs take in a record. */
int64_t oriel_runs_wire_size(const oriel_piece_t *piece, int64_t count);

/* For a piece whose rows have less than 4 GiB of data. */
void oriel_runs_write(const oriel_piece_t *piece, char *to);

/* Gives its runs to a piece that has its vector, and returns how many of the `available` bytes they
 * took. Returns 0 unless they are all there, hold whole elements, and add up to a row. */
int64_t oriel_runs_read(const char *from, int64_t available, int64_t element,
                        oriel_runs_room_t *room, oriel_piece_t *piece);

#endif
