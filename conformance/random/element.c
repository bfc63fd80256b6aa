#include "element.h"

#include <string.h>

int element_size(element_t element)
{
    static const int sizes[ELEMENTS] = {1, 2, 4, 8, 8};
    return sizes[element];
}

MPI_Datatype element_type(element_t element)
{
    const MPI_Datatype types[ELEMENTS] = {MPI_UINT8_T, MPI_UINT16_T, MPI_INT32_T, MPI_UINT64_T,
                                          MPI_DOUBLE};
    return types[element];
}

MPI_Op reduction_op(reduction_t reduction)
{
    const MPI_Op ops[] = {MPI_MAX, MPI_MIN,  MPI_SUM,     MPI_PROD, MPI_BAND,
                          MPI_BOR, MPI_BXOR, MPI_REPLACE, MPI_NO_OP};
    return ops[reduction];
}

reduction_t element_roll_reduction(dice_t *dice, element_t element)
{
    static const reduction_t never_overflowing[] = {MAX, MIN, BAND, BOR, BXOR};
    if (element == INT32)
        return never_overflowing[roll(dice, sizeof never_overflowing / sizeof *never_overflowing)];
    return one_in(dice, 2) ? SUM : roll(dice, element == DOUBLE ? SUM : REPLACE);
}

/* Doubles hold small whole numbers, so that their sums are exact. */
void element_roll_value(dice_t *dice, element_t element, void *value)
{
    uint64_t bits = roll_bits(dice);
    if (element == DOUBLE)
        *(double *)value = (double)(bits % 2001) - 1000;
    else
        memcpy(value, &bits, element_size(element));
}

#define REDUCE_NUMBER(a, b)                                                                        \
    (reduction == SUM ? (a) + (b) : ((a) < (b)) == (reduction == MAX) ? (b) : (a))

static uint64_t reduce_bits(reduction_t reduction, uint64_t a, uint64_t b)
{
    switch (reduction) {
    case PROD:
        return a * b;
    case BAND:
        return a & b;
    case BOR:
        return a | b;
    case BXOR:
        return a ^ b;
    default:
        return REDUCE_NUMBER(a, b);
    }
}

void element_reduce(element_t element, reduction_t reduction, void *target, const void *operand)
{
    const uint32_t sign = UINT32_C(1) << 31;
    /* Flipping the sign bit makes an unsigned comparison a signed one. */
    const uint32_t flip = reduction <= MIN ? sign : 0;
    if (reduction == NO_OP)
        return;
    if (reduction == REPLACE)
        memcpy(target, operand, element_size(element));
    else if (element == DOUBLE)
        *(double *)target = REDUCE_NUMBER(*(double *)target, *(const double *)operand);
    else if (element == UINT8)
        *(uint8_t *)target = reduce_bits(reduction, *(uint8_t *)target, *(const uint8_t *)operand);
    else if (element == UINT16)
        *(uint16_t *)target =
            reduce_bits(reduction, *(uint16_t *)target, *(const uint16_t *)operand);
    else if (element == INT32)
        *(uint32_t *)target = flip ^ reduce_bits(reduction, *(uint32_t *)target ^ flip,
                                                 *(const uint32_t *)operand ^ flip);
    else
        *(uint64_t *)target =
            reduce_bits(reduction, *(uint64_t *)target, *(const uint64_t *)operand);
}
