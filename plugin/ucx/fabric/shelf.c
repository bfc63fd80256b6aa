#include "fabric/shelf.h"

int oriel_shelf_claim(oriel_shelf_t *shelf)
{
    for (int slot = 0; slot < ORIEL_SHELF_SLOTS; slot++) {
        uint64_t state = oriel_peek(&shelf->windows[slot]);
        if (state != ORIEL_SHELF_FREE ||
            !atomic_compare_exchange_strong(&shelf->windows[slot], &state, ORIEL_SHELF_CLAIMED))
            continue;
        for (int used = oriel_peek(&shelf->used);
             used <= slot && !atomic_compare_exchange_weak(&shelf->used, &used, slot + 1);)
            continue;
        return slot;
    }
    return ORIEL_SHELF_NO_SLOT;
}

void oriel_shelf_put(oriel_shelf_t *shelf, int slot, uint64_t window, oriel_part_t part)
{
    shelf->parts[slot] = part;
    oriel_release(&shelf->windows[slot], window);
}

void oriel_shelf_release(oriel_shelf_t *shelf, int slot)
{
    if (slot != ORIEL_SHELF_NO_SLOT)
        oriel_release(&shelf->windows[slot], ORIEL_SHELF_FREE);
}

const oriel_part_t *oriel_shelf_find(const oriel_shelf_t *shelf, uint64_t window)
{
    int used = (int)oriel_min(oriel_acquire(&shelf->used), ORIEL_SHELF_SLOTS);
    for (int slot = 0; slot < used; slot++)
        if (oriel_acquire(&shelf->windows[slot]) == window)
            return &shelf->parts[slot];
    return NULL;
}
