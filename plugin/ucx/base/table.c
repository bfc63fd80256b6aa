#include "base/table.h"

#include "base/config.h"

/* Keys are often aligned addresses, which khash's own function would crowd into few buckets. */
#define SPREAD(key) ((khint32_t)oriel_mix(key))

/* NOLINTNEXTLINE(clang-analyzer-*,bugprone-*): khash's own code */
KHASH_IMPL(oriel, uint64_t, void *, 1, SPREAD, kh_int64_hash_equal)

void *oriel_table_get(const oriel_table_t *table, uint64_t key)
{
    khint_t at = kh_get(oriel, table, key);
    return at == kh_end(table) ? NULL : kh_value(table, at);
}

bool oriel_table_try_put(oriel_table_t *table, uint64_t key, void *value)
{
    int outcome;
    khint_t at = kh_put(oriel, table, key, &outcome);
    if (outcome >= 0)
        kh_value(table, at) = value;
    return outcome >= 0;
}

void oriel_table_put(oriel_table_t *table, uint64_t key, void *value)
{
    if (!oriel_table_try_put(table, key, value))
        oriel_die("out of memory");
}

void *oriel_table_take(oriel_table_t *table, uint64_t key)
{
    khint_t at = kh_get(oriel, table, key);
    if (at == kh_end(table))
        return NULL;
    kh_del(oriel, table, at);
    return kh_value(table, at);
}

void *oriel_table_next(const oriel_table_t *table, size_t *position)
{
    while (*position < kh_end(table)) {
        size_t at = (*position)++;
        if (kh_exist(table, at))
            return kh_value(table, at);
    }
    return NULL;
}

void oriel_table_clear(oriel_table_t *table, void (*dispose)(void *))
{
    void *value;
    for (size_t at = 0; dispose != NULL && (value = oriel_table_next(table, &at)) != NULL;)
        dispose(value);
    kh_destroy_inplace(oriel, table);
    *table = (oriel_table_t){0};
}
