/* The arguments of the RMA routines, as one structure and as lists. Each routine has four forms:
 * with int or MPI_Count counts, and with or without a request. */
#ifndef ORIEL_BINDINGS_ARGUMENTS_H
#define ORIEL_BINDINGS_ARGUMENTS_H

#include "host/abi.h"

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

#define ORIEL_TARGET_PARAMETERS(count_t)                                                           \
    int rank, MPI_Aint disp, count_t target_count, MPI_Datatype target_type
#define ORIEL_PUT_PARAMETERS(count_t)                                                              \
    const void *origin, count_t origin_count, MPI_Datatype origin_type,                            \
        ORIEL_TARGET_PARAMETERS(count_t), MPI_Win handle
#define ORIEL_GET_PARAMETERS(count_t)                                                              \
    void *result, count_t result_count, MPI_Datatype result_type,                                  \
        ORIEL_TARGET_PARAMETERS(count_t), MPI_Win handle
#define ORIEL_ACCUMULATE_PARAMETERS(count_t)                                                       \
    const void *origin, count_t origin_count, MPI_Datatype origin_type,                            \
        ORIEL_TARGET_PARAMETERS(count_t), MPI_Op op, MPI_Win handle
#define ORIEL_GET_ACCUMULATE_PARAMETERS(count_t)                                                   \
    const void *origin, count_t origin_count, MPI_Datatype origin_type, void *result,              \
        count_t result_count, MPI_Datatype result_type, ORIEL_TARGET_PARAMETERS(count_t),          \
        MPI_Op op, MPI_Win handle

#define ORIEL_TARGET_ARGUMENTS rank, disp, target_count, target_type
#define ORIEL_PUT_ARGUMENTS origin, origin_count, origin_type, ORIEL_TARGET_ARGUMENTS, handle
#define ORIEL_GET_ARGUMENTS result, result_count, result_type, ORIEL_TARGET_ARGUMENTS, handle
#define ORIEL_ACCUMULATE_ARGUMENTS                                                                 \
    origin, origin_count, origin_type, ORIEL_TARGET_ARGUMENTS, op, handle
#define ORIEL_GET_ACCUMULATE_ARGUMENTS                                                             \
    origin, origin_count, origin_type, result, result_count, result_type, ORIEL_TARGET_ARGUMENTS,  \
        op, handle

/* Applies `X` to each routine's name, that of its form with a request, and its verb. */
#define ORIEL_EACH_TRANSFER(X)                                                                     \
    X(MPI_Put, MPI_Rput, PUT)                                                                      \
    X(MPI_Get, MPI_Rget, GET)                                                                      \
    X(MPI_Accumulate, MPI_Raccumulate, ACCUMULATE)                                                 \
    X(MPI_Get_accumulate, MPI_Rget_accumulate, GET_ACCUMULATE)

#define ORIEL_DECLARE_LARGE_FORMS(name, request_name, verb)                                        \
    ORIEL_EXPORT int oriel_##name##_c(ORIEL_##verb##_PARAMETERS(MPI_Count));                       \
    ORIEL_EXPORT int oriel_##request_name##_c(ORIEL_##verb##_PARAMETERS(MPI_Count),                \
                                              MPI_Request *request);

ORIEL_EACH_TRANSFER(ORIEL_DECLARE_LARGE_FORMS)

#endif
