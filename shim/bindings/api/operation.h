/* One RMA operation as the application gave it, and the path that takes any of them. */
#ifndef ORIEL_BINDINGS_OPERATION_H
#define ORIEL_BINDINGS_OPERATION_H

#include "host/runtime.h"

typedef enum oriel_verb {
    ORIEL_VERB_PUT,
    ORIEL_VERB_GET,
    ORIEL_VERB_ACCUMULATE, /* this and those after it work on elements */
    ORIEL_VERB_GET_ACCUMULATE,
    ORIEL_VERB_FETCH_AND_OP, /* this and the next take one predefined element */
    ORIEL_VERB_COMPARE_AND_SWAP
} oriel_verb_t;

typedef struct oriel_side {
    const void *address;
    MPI_Count count;
    MPI_Datatype type;
} oriel_side_t;

/* What MPI_Get calls its origin is `result` here, as it is for the device. */
typedef struct oriel_operation {
    const char *call;
    oriel_verb_t verb;
    oriel_side_t origin, result, target;
    const void *compare;
    int rank;
    MPI_Aint disp;
    MPI_Op op;
    MPI_Win handle;
    bool has_request;
    MPI_Request *request;
} oriel_operation_t;

ORIEL_INLINE bool oriel_verb_fetches(oriel_verb_t verb)
{
    return verb != ORIEL_VERB_PUT && verb != ORIEL_VERB_ACCUMULATE;
}

ORIEL_INLINE bool oriel_verb_takes_op(oriel_verb_t verb)
{
    return verb >= ORIEL_VERB_ACCUMULATE && verb != ORIEL_VERB_COMPARE_AND_SWAP;
}

/* With MPI_NO_OP the origin's arguments may be anything. */
ORIEL_INLINE bool oriel_verb_sends(oriel_verb_t verb, MPI_Op op)
{
    return verb != ORIEL_VERB_GET &&
           !(oriel_verb_fetches(verb) && oriel_verb_takes_op(verb) && op == MPI_NO_OP);
}

ORIEL_INLINE oriel_status_t oriel_verb_dispatch(oriel_verb_t verb, oriel_dev_win_t *win,
                                                oriel_access_t *access)
{
    switch (verb) {
    case ORIEL_VERB_PUT:
        return oriel_device.MPID_Put(win, access);
    case ORIEL_VERB_GET:
        return oriel_device.MPID_Get(win, access);
    case ORIEL_VERB_ACCUMULATE:
        return oriel_device.MPID_Accumulate(win, access);
    case ORIEL_VERB_GET_ACCUMULATE:
        return oriel_device.MPID_Get_accumulate(win, access);
    case ORIEL_VERB_FETCH_AND_OP:
        return oriel_device.MPID_Fetch_and_op(win, access);
    default:
        return oriel_device.MPID_Compare_and_swap(win, access);
    }
}

ORIEL_INLINE oriel_status_t oriel_verb_notify(oriel_verb_t verb, oriel_dev_win_t *win,
                                              oriel_access_t *access, int counter)
{
    switch (verb) {
    case ORIEL_VERB_PUT:
        return oriel_device.MPID_Put_notify(win, access, counter);
    case ORIEL_VERB_GET:
        return oriel_device.MPID_Get_notify(win, access, counter);
    case ORIEL_VERB_ACCUMULATE:
        return oriel_device.MPID_Accumulate_notify(win, access, counter);
    default:
        return oriel_device.MPID_Get_accumulate_notify(win, access, counter);
    }
}

/* Checks everything, performs the operation, and raises any error. */
int oriel_operation_run(const oriel_operation_t *operation);
/* The same with a notification, which a transfer of no bytes gives too. */
int oriel_operation_run_notified(const oriel_operation_t *operation, int counter);

#endif
