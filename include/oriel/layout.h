/* What is moved: element types, reductions, and layouts, the neutral form of a datatype. */
#ifndef ORIEL_LAYOUT_H
#define ORIEL_LAYOUT_H

#include <stdint.h>

/* The element of an accumulate. Elements need no alignment. A pair is its value, then its index,
 * with no padding at the end: ORIEL_TYPE_DOUBLE_INT is 12 bytes. Only ORIEL_TYPE_SHORT_INT has
 * padding inside: it is 8 bytes, of which the third and fourth are never written. */
typedef enum oriel_type {
    ORIEL_TYPE_INT8,
    ORIEL_TYPE_INT16,
    ORIEL_TYPE_INT32,
    ORIEL_TYPE_INT64,
    ORIEL_TYPE_INT128,
    ORIEL_TYPE_UINT8,
    ORIEL_TYPE_UINT16,
    ORIEL_TYPE_UINT32,
    ORIEL_TYPE_UINT64,
    ORIEL_TYPE_FLOAT,
    ORIEL_TYPE_DOUBLE,
    ORIEL_TYPE_LONG_DOUBLE,
    ORIEL_TYPE_FLOAT128, /* IEEE binary128: Fortran's REAL*16 */
    ORIEL_TYPE_FLOAT_COMPLEX,
    ORIEL_TYPE_DOUBLE_COMPLEX,
    ORIEL_TYPE_LONG_DOUBLE_COMPLEX,
    ORIEL_TYPE_FLOAT128_COMPLEX,
    ORIEL_TYPE_SHORT_INT,
    ORIEL_TYPE_INT_INT,
    ORIEL_TYPE_LONG_INT,
    ORIEL_TYPE_FLOAT_INT,
    ORIEL_TYPE_DOUBLE_INT,
    ORIEL_TYPE_LONG_DOUBLE_INT,
    ORIEL_TYPE_FLOAT_FLOAT,
    ORIEL_TYPE_DOUBLE_DOUBLE,
    ORIEL_TYPE_COUNT
} oriel_type_t;

/* Integers take every operation up to ORIEL_OP_BXOR, and wrap; logical operations give 0 or 1.
 * Floating types take SUM, PROD, MAX and MIN; complex ones SUM and PROD; pairs MAXLOC and MINLOC.
 * Every type takes REPLACE and NO_OP. */
typedef enum oriel_op {
    ORIEL_OP_SUM,
    ORIEL_OP_PROD,
    ORIEL_OP_MAX,
    ORIEL_OP_MIN,
    ORIEL_OP_LAND,
    ORIEL_OP_LOR,
    ORIEL_OP_LXOR,
    ORIEL_OP_BAND,
    ORIEL_OP_BOR,
    ORIEL_OP_BXOR,
    ORIEL_OP_MAXLOC,
    ORIEL_OP_MINLOC,
    ORIEL_OP_REPLACE,
    ORIEL_OP_NO_OP,
    ORIEL_OP_COUNT
} oriel_op_t;

enum { ORIEL_LAYOUT_MAX_DEPTH = 64 };

typedef enum oriel_layout_kind {
    ORIEL_LAYOUT_RUN,    /* `size` adjacent bytes at `offset` */
    ORIEL_LAYOUT_STRIDE, /* `count` copies of `child`, copy i at offset + i * stride */
    ORIEL_LAYOUT_LIST    /* `count` entries of `blocks`, each at `offset` plus its own */
} oriel_layout_kind_t;

typedef struct oriel_layout oriel_layout_t;

typedef struct oriel_block {
    int64_t offset;
    int64_t length;              /* copies of `child`, its extent apart; without one, bytes */
    const oriel_layout_t *child; /* or NULL */
} oriel_block_t;

/* Runs of adjacent bytes, as a table that a tight loop can read. */
typedef struct oriel_runs {
    int64_t count;
    int64_t length;         /* of every run, or 0 if they differ */
    const int64_t *offsets; /* none is negative */
    const int64_t *totals;  /* if they differ, run i has totals[i + 1] - totals[i] bytes */
} oriel_runs_t;

/* A sequence of bytes at offsets from an address, in the order of the type map. No node or block
 * is empty, no path holds more than ORIEL_LAYOUT_MAX_DEPTH nodes, and no offset overflows. In an
 * accumulate every run is a whole number of elements. */
struct oriel_layout {
    oriel_layout_kind_t kind;
    int64_t size;      /* bytes of data in one copy */
    int64_t extent;    /* from one copy to the next, in a buffer or a block; may be 0 or less */
    int64_t low, high; /* one copy's data lies in [low, high); both include `offset` */
    int64_t offset;
    int64_t count;
    int64_t stride;
    union {
        const oriel_layout_t *child;
        /* NULL, or a list's bytes once more: the runs of one copy, with offsets from `low` and
         * totals from 0. A device may ignore it. */
        const oriel_runs_t *runs;
    };
    const oriel_block_t *blocks;
};

#endif
