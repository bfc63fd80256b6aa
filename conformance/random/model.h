/* A window and what it should hold. Every rank rolls the same dice, so each knows the whole job's
 * operations: it applies all of them to its model, and performs those of which it is the origin. */
#ifndef CONFORMANCE_MODEL_H
#define CONFORMANCE_MODEL_H

#include "element.h"
#include "operation.h"

/* A window is cut into zones of one element type each. The first three have fixed roles. */
enum { RECORD_ZONE, ACCOUNT_ZONE, COUNTER_ZONE, FIRST_FREE_ZONE, ZONES = 11 };
enum { RECORD_CELLS = 32, ACCOUNT_CELLS = 3 };

typedef struct zone {
    element_t element;
    int bytes, offset;    /* in each rank's part of the model */
    unsigned char *local; /* where this rank keeps it */
    MPI_Aint *starts;     /* each rank's displacement for it */
    bool moved, from_mpi; /* whether it has a region of its own, and that region's source */
    int64_t notices;      /* what this rank's counter for it should come to */
    bool has_plain_step;  /* at this rank in this round, of which the counter tells nothing */
} zone_t;

enum { EVERY_TARGET = -1 };

typedef struct pending pending_t;

typedef struct model {
    window_t *w;
    dice_t dice;
    zone_t zones[ZONES];
    unsigned char *memory;
    int64_t operations;  /* by all ranks */
    int64_t ticket_sum;  /* of the values that this rank fetched from counters */
    pending_t *pending;  /* this rank's operations whose results are still unchecked */
    int notifying;       /* which of this round's steps: 0 for none, 1 for some, 2 for all */
    char round_name[80]; /* with the seed, for the message of a check that fails */
} model_t;

typedef struct step {
    int origin, target, zone;
    routine_t routine;
    reduction_t reduction; /* REPLACE for a put, NO_OP for a get */
    bool racing;           /* other origins use the zone too, so what it fetches is unknown */
    bool notifies;
} step_t;

MPI_Aint model_window_bytes(void);
model_t model_make(window_t *w, uint64_t seed);
/* Frees the window too. */
void model_free(model_t *model);
unsigned char *model_zone(const model_t *model, int rank, int zone);
/* Checks this rank's memory. */
void model_compare(const model_t *model);
/* Collective, on a dynamic window: a zone moves to a fresh region of either kind of memory. */
void model_move_zone(model_t *model);

/* Takes one operation with random places, datatypes and data. On the counter it adds 1. */
void step_take(model_t *model, step_t step);
/* Overwrites the buffers of this rank's operations on `target`, which may be EVERY_TARGET, and
 * checks what they fetched. They must be locally complete. */
void steps_finish(model_t *model, int target);

#endif
