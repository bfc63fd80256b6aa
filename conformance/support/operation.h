/* The ten communication routines behind one set of arguments, for rules that hold for all. */
#ifndef CONFORMANCE_OPERATION_H
#define CONFORMANCE_OPERATION_H

#include "window.h"

typedef enum routine {
    PUT,
    GET,
    ACCUMULATE,
    GET_ACCUMULATE,
    FETCH_AND_OP,
    COMPARE_AND_SWAP,
    RPUT, /* this and those below need a passive-target epoch */
    RGET,
    RACCUMULATE,
    RGET_ACCUMULATE,
    ROUTINES
} routine_t;

typedef struct operation {
    const void *origin, *compare;
    void *result; /* also where a get puts its data */
    int count, result_count, target_count;
    MPI_Datatype type, result_type, target_type;
    int rank;
    MPI_Aint disp;
    MPI_Op op;
    MPI_Win win;
} operation_t;

/* Valid arguments that would change a cell that holds 0. */
operation_t operation_on_cell(const window_t *w, int rank, MPI_Aint cell, int64_t *result);

/* Calls the routine and returns its error code. `request` is left alone by those without one. */
int operation_call(routine_t routine, const operation_t *call, MPI_Request *request);
/* The same, but waits for any request, and names the routine for a check that fails. */
int operation_start(routine_t routine, const operation_t *call);

const char *routine_name(routine_t routine);
/* The routine without its request form: PUT for RPUT. */
routine_t routine_plain(routine_t routine);
bool routine_has_counts(routine_t routine);
bool routine_has_op(routine_t routine);
/* The routines before this one are allowed in the window's kind of epoch. */
routine_t routines_in_epoch(const window_t *w);

/* Checks that each routine that the epoch allows, and `applies` if given, is refused with `class`.
 * The place in a failure's message is here, so `what` says which call it was. */
void check_refused(const window_t *w, const operation_t *call, int class,
                   bool (*applies)(routine_t), const char *what);

#endif
