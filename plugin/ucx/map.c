#include "map.h"

#include "runtime.h"

#include <stdlib.h>

/* The key's entry, or the empty one where it belongs. */
static oriel_map_entry_t *probe(const oriel_map_t *map, uint64_t key)
{
    size_t mask = map->capacity - 1, at = oriel_mix(key) & mask;
    while (map->entries[at].value != NULL && map->entries[at].key != key)
        at = (at + 1) & mask;
    return &map->entries[at];
}

static void grow(oriel_map_t *map)
{
    oriel_map_t old = *map;
    map->capacity = old.capacity == 0 ? 8 : 2 * old.capacity;
    map->entries = oriel_must(calloc(map->capacity, sizeof *map->entries));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value != NULL)
            *probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void *oriel_map_get(const oriel_map_t *map, uint64_t key)
{
    return map->count == 0 ? NULL : probe(map, key)->value;
}

void oriel_map_put(oriel_map_t *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    oriel_map_entry_t *entry = probe(map, key);
    map->count += entry->value == NULL;
    *entry = (oriel_map_entry_t){key, value};
}

void *oriel_map_take(oriel_map_t *map, uint64_t key)
{
    if (map->count == 0)
        return NULL;
    oriel_map_entry_t *entries = map->entries;
    size_t mask = map->capacity - 1, hole = (size_t)(probe(map, key) - entries);
    void *value = entries[hole].value;
    if (value == NULL)
        return NULL;
    /* Close the gap, so that no probe stops short of its key. */
    for (size_t at = (hole + 1) & mask; entries[at].value != NULL; at = (at + 1) & mask) {
        if (((at - oriel_mix(entries[at].key)) & mask) >= ((at - hole) & mask)) {
            entries[hole] = entries[at];
            hole = at;
        }
    }
    entries[hole].value = NULL;
    map->count--;
    return value;
}

void oriel_map_clear(oriel_map_t *map, void (*dispose)(void *))
{
    for (size_t i = 0; dispose != NULL && i < map->capacity; i++)
        if (map->entries[i].value != NULL)
            dispose(map->entries[i].value);
    free(map->entries);
    *map = (oriel_map_t){0};
}
