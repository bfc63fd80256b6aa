/* A touch is one access to some rows of bytes in one process, by anyone. This says which two
 * touches conflict if nothing orders them. */
#ifndef ORIEL_CHECK_RACE_TOUCH_H
#define ORIEL_CHECK_RACE_TOUCH_H

#include "common/cursor.h"
#include "order/clock.h"

typedef enum oriel_role {
    ORIEL_ROLE_INSTRUCTION, /* a load or store of the program's */
    ORIEL_ROLE_MESSAGE,     /* the buffer of a send or receive, which counts as one */
    ORIEL_ROLE_BUFFER,      /* an operation's buffer, at its origin */
    ORIEL_ROLE_TARGET,      /* an operation's bytes in the window */
    ORIEL_ROLE_LOCK         /* a lock's epoch, on an address that stands for the lock */
} oriel_role_t;

/* Plain data, which travels between ranks. */
typedef struct oriel_touch {
    oriel_vector_t rows;        /* addresses; the rows ascend, and have gaps between them */
    oriel_moment_t begun, done; /* it may go on until `done`, whose time may be ORIEL_NEVER */
    uint64_t site;              /* an instruction's address, or else a number in its rank's table */
    uint64_t operation;         /* the same for all touches of one operation, or 0 */
    uint64_t window;            /* the operation's, or 0 */
    uint32_t fences;            /* the number of the fence that opened its epoch, or 0 */
    int32_t rank;
    uint8_t role, type; /* the type is an accumulate's, or else ORIEL_TYPE_COUNT */
    /* For a vector load of which the program may use only some elements, its width; or else 0. */
    uint8_t sifted_bytes;
    bool writes : 1;
    bool fetches : 1;     /* an accumulate that gives its origin the old value */
    bool is_flag : 1;     /* a short accumulate, whose origin's clock a fetch can acquire */
    bool is_notified : 1; /* `done` is its start, since the target may count it at any time */
    bool awaits_wait : 1; /* the target's MPI_Win_wait completes it */
    bool is_poll : 1;     /* a load that may be waiting for a flag; see job/polls.h */
    bool is_nocheck : 1;  /* a lock with MPI_MODE_NOCHECK */
} oriel_touch_t;

/* The same bytes in the form that a touch has. */
oriel_vector_t oriel_rows_normalize(oriel_vector_t rows);

static inline int64_t oriel_rows_end(const oriel_vector_t *rows)
{
    return rows->start + (rows->rows - 1) * rows->stride + rows->length;
}

static inline bool oriel_touch_is_programs(const oriel_touch_t *touch)
{
    return touch->role <= ORIEL_ROLE_MESSAGE;
}

/* If they conflict, sets the first run of bytes on which they do. */
bool oriel_touches_conflict(const oriel_touch_t *a, const oriel_touch_t *b, int64_t *low,
                            int64_t *high);

#endif
