#include "ledger.h"

#include <stdio.h>

static uint64_t key_of(const oriel_site_t *site, const char *name, oriel_win_kind_t kind)
{
    uint64_t key = oriel_key_mix(oriel_key_mix(site->key, oriel_kind_name(kind)), name);
    return key == ORIEL_KEY_OTHERS ? 1 : key;
}

static oriel_row_t *find_row(oriel_ledger_t *ledger, uint64_t key)
{
    for (size_t i = 0; i < ledger->count; i++) {
        if (ledger->rows[i].key == key)
            return &ledger->rows[i];
    }
    return NULL;
}

oriel_row_t *oriel_ledger_row(oriel_ledger_t *ledger, uint64_t key)
{
    oriel_row_t *row = find_row(ledger, key);
    if (row == NULL && ledger->count >= ORIEL_LEDGER_ROWS) {
        key = ORIEL_KEY_OTHERS;
        row = find_row(ledger, key);
    }
    if (row == NULL) {
        row = &ledger->rows[ledger->count++];
        row->key = key;
    }
    return row;
}

oriel_row_t *oriel_ledger_enter(oriel_ledger_t *ledger, const oriel_site_t *site, const char *name,
                                oriel_win_kind_t kind)
{
    oriel_row_t *row = oriel_ledger_row(ledger, key_of(site, name, kind));
    if (row->windows++ == 0 && row->key != ORIEL_KEY_OTHERS) {
        snprintf(row->name, sizeof row->name, "%s", name);
        row->kind = kind;
        row->site = *site;
    }
    return row;
}

const char *oriel_kind_name(oriel_win_kind_t kind)
{
    static const char *const names[ORIEL_KIND_COUNT] = {"mixed", "created", "allocated", "shared",
                                                        "dynamic"};
    return names[kind];
}
