/* Random nested datatypes, each with the list of the elements that it names. The list is worked
 * out here and not by MPI, so that it can serve as the model. */
#ifndef CONFORMANCE_SHAPE_H
#define CONFORMANCE_SHAPE_H

#include "dice.h"

#include <mpi.h>

/* Places and bounds count elements. No place occurs twice, and all lie in [low, high). */
typedef struct shape {
    int count, *places;
    int low, high;
    int copies;        /* of `type`, which together name the places */
    MPI_Datatype type; /* committed; absent if `element` was MPI_DATATYPE_NULL */
    bool derived;
} shape_t;

/* A shape of `count` elements that spans at most `room`, nested at most `depth` deep. The dice
 * move on in the same way with or without an `element`. */
shape_t shape_make(dice_t *dice, int count, int room, int depth, MPI_Datatype element);
void shape_free(shape_t *shape);

#endif
