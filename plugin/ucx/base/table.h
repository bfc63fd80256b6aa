/* A hash table from 64-bit keys to pointers that are not NULL, on UCX's khash. All zeros is empty.
 * The caller serialises access. */
#ifndef ORIEL_UCX_BASE_TABLE_H
#define ORIEL_UCX_BASE_TABLE_H

#include "base/util.h"

#include <ucs/datastruct/khash.h>

KHASH_TYPE(oriel, uint64_t, void *)
typedef khash_t(oriel) oriel_table_t;

static inline size_t oriel_table_count(const oriel_table_t *table)
{
    return kh_size(table);
}

void *oriel_table_get(const oriel_table_t *table, uint64_t key);
/* Each adds the key or replaces its value. Out of memory, the first gives false and the second ends
 * the job. */
bool oriel_table_try_put(oriel_table_t *table, uint64_t key, void *value);
void oriel_table_put(oriel_table_t *table, uint64_t key, void *value);
/* Removes the key, and returns its value or NULL. */
void *oriel_table_take(oriel_table_t *table, uint64_t key);
/* Steps through the values, and ends with NULL. Start with `*position` at 0. */
void *oriel_table_next(const oriel_table_t *table, size_t *position);
/* Empties the table, passing each value to `dispose` unless that is NULL. */
void oriel_table_clear(oriel_table_t *table, void (*dispose)(void *));

#endif
