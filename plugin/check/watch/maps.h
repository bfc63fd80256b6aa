/* What the program may do with each page, from /proc/self/maps. Safe in a signal handler, but not
 * for two threads at once. */
#ifndef ORIEL_CHECK_WATCH_MAPS_H
#define ORIEL_CHECK_WATCH_MAPS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum oriel_mapping {
    ORIEL_MAPPING_NONE,
    ORIEL_MAPPING_READ_ONLY,
    ORIEL_MAPPING_SPECIAL, /* a device's, or one that the processor cannot read */
    ORIEL_MAPPING_DATA,
    ORIEL_MAPPING_DATA_AND_CODE
} oriel_mapping_t;

/* Reads the file anew. */
void oriel_maps_read(void);

/* As of the last reading. */
oriel_mapping_t oriel_maps_find(int64_t address);

#endif
