/* The model's arithmetic: a few element types, and what each operation does to them. */
#ifndef CONFORMANCE_ELEMENT_H
#define CONFORMANCE_ELEMENT_H

#include "dice.h"

#include <mpi.h>

typedef enum element { UINT8, UINT16, INT32, UINT64, DOUBLE, ELEMENTS } element_t;
typedef enum reduction { MAX, MIN, SUM, PROD, BAND, BOR, BXOR, REPLACE, NO_OP } reduction_t;

int element_size(element_t element);
MPI_Datatype element_type(element_t element);
MPI_Op reduction_op(reduction_t reduction);

/* A reduction whose result on this element is exact and does not depend on the order. */
reduction_t element_roll_reduction(dice_t *dice, element_t element);
void element_roll_value(dice_t *dice, element_t element, void *value);
void element_reduce(element_t element, reduction_t reduction, void *target, const void *operand);

#endif
