/* Range checks. The origin's also finds out where an operation's bytes lie. */
#ifndef ORIEL_UCX_WIN_RANGE_H
#define ORIEL_UCX_WIN_RANGE_H

#include "win/target.h"

typedef enum oriel_locality {
    ORIEL_OUT_OF_RANGE,
    ORIEL_MAPPED,    /* loads and stores reach them */
    ORIEL_PRIVATE,   /* in a neighbour's private memory, at a known address */
    ORIEL_SCATTERED, /* at a neighbour but in no one region, so some may be mapped */
    ORIEL_ON_GPU,    /* in GPU memory, at least in part, here or at a neighbour */
    ORIEL_REMOTE,    /* in range, and only the target or a network card can get at them */
    ORIEL_UNCHECKED  /* only the target knows whether they are attached */
} oriel_locality_t;

typedef struct oriel_range {
    oriel_locality_t locality;
    int64_t offset;    /* the displacement, in bytes */
    int64_t low, high; /* the bounds of the data */
    int64_t base;      /* the address of offset 0: here if mapped, and otherwise at its owner */
} oriel_range_t;

void oriel_range_check(oriel_target_t *target, oriel_action_t action, const oriel_access_t *access,
                       oriel_range_t *range);

/* Finds whether a dynamic window serves every byte of a piece: it is attached, in however many
 * regions, or admitted though it is not. If not, gives a part that is missing. `owner` is NULL for
 * this process's own window; what only another owner could admit is ORIEL_LOOKUP_UNREADABLE. */
oriel_lookup_t oriel_range_cover(const oriel_control_t *control, oriel_process_t *owner,
                                 const oriel_piece_t *piece, bool writes, oriel_vector_t *missing);

/* Describes why the operation is out of range, and gives ORIEL_ERR_RMA_RANGE. */
oriel_status_t oriel_range_fail(const oriel_target_t *target, const oriel_access_t *access,
                                const oriel_range_t *range);

#endif
