/* A seeded generator (SplitMix64) that gives the same numbers on every rank and machine. */
#ifndef CONFORMANCE_DICE_H
#define CONFORMANCE_DICE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dice {
    uint64_t state;
} dice_t;

static inline uint64_t roll_bits(dice_t *dice)
{
    uint64_t bits = dice->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* From 0 to sides - 1. */
static inline int roll(dice_t *dice, int sides)
{
    return (int)((roll_bits(dice) >> 32) * (uint64_t)sides >> 32);
}

static inline bool one_in(dice_t *dice, int chances)
{
    return roll(dice, chances) == 0;
}

#endif
