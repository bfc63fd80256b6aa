/* A hash map from 64-bit keys to pointers that are not NULL. All zeros is an empty map. The caller
 * serialises access. */
#ifndef ORIEL_UCX_MAP_H
#define ORIEL_UCX_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct oriel_map_entry {
    uint64_t key;
    void *value;
} oriel_map_entry_t;

typedef struct oriel_map {
    oriel_map_entry_t *entries;
    size_t capacity, count;
} oriel_map_t;

void *oriel_map_get(const oriel_map_t *map, uint64_t key);
/* Adds the key, or replaces its value. */
void oriel_map_put(oriel_map_t *map, uint64_t key, void *value);
/* Removes the key, and returns its value or NULL. */
void *oriel_map_take(oriel_map_t *map, uint64_t key);
/* Empties the map, passing each value to `dispose` unless that is NULL. */
void oriel_map_clear(oriel_map_t *map, void (*dispose)(void *));

#endif
