#include "transport/window_table.h"

int oriel_window_table_claim(oriel_window_table_t *table)
{
    for (int slot = 0; slot < ORIEL_WINDOW_SLOTS; slot++) {
        uint64_t state = oriel_load_relaxed(&table->ids[slot]);
        if (state != ORIEL_SLOT_FREE ||
            !atomic_compare_exchange_strong(&table->ids[slot], &state, ORIEL_SLOT_CLAIMED))
            continue;
        for (int used = oriel_load_relaxed(&table->used);
             used <= slot && !atomic_compare_exchange_weak(&table->used, &used, slot + 1);)
            continue;
        return slot;
    }
    return ORIEL_WINDOW_NO_SLOT;
}

void oriel_window_table_put(oriel_window_table_t *table, int slot, uint64_t id,
                            oriel_win_info_t info)
{
    table->infos[slot] = info;
    oriel_store_release(&table->ids[slot], id);
}

void oriel_window_table_release(oriel_window_table_t *table, int slot)
{
    if (slot != ORIEL_WINDOW_NO_SLOT)
        oriel_store_release(&table->ids[slot], ORIEL_SLOT_FREE);
}

const oriel_win_info_t *oriel_window_table_find(const oriel_window_table_t *table, uint64_t id)
{
    int used = (int)oriel_min(oriel_load_acquire(&table->used), ORIEL_WINDOW_SLOTS);
    for (int slot = 0; slot < used; slot++)
        if (oriel_load_acquire(&table->ids[slot]) == id)
            return &table->infos[slot];
    return NULL;
}
