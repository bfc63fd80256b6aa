#include "race/snapshots.h"

#include "order/clock.h"

#include <string.h>

enum { BYTES = 64 << 20 };

static uint64_t *clocks;
static uint64_t capacity, newest;

static uint64_t *place_of(uint64_t snapshot)
{
    return clocks + snapshot % capacity * (size_t)oriel_clocks.slots;
}

uint64_t oriel_snapshot_add(uint64_t **clock)
{
    if (clocks == NULL) {
        clocks = oriel_reserve(BYTES);
        capacity = BYTES / oriel_clocks.bytes;
    }
    *clock = place_of(++newest);
    return newest;
}

/* A thread that has not synchronized for long gets a new one before its old one is gone. */
uint64_t oriel_snapshot_own(void)
{
    oriel_clock_now();
    uint64_t *label = oriel_clock_label(), *copy;
    if (*label == 0 || newest - *label > capacity / 2) {
        *label = oriel_snapshot_add(&copy);
        memcpy(copy, oriel_clock_read(), oriel_clocks.bytes);
    }
    return *label;
}

const uint64_t *oriel_snapshot_clock(uint64_t snapshot)
{
    return snapshot != 0 && newest - snapshot < capacity ? place_of(snapshot) : NULL;
}
