#include "job/cells.h"

#include "job/mail.h"
#include "job/shadow.h"

#include <stdlib.h>

enum { MOST_IN_TABLE = 2048, MOST_BYTES = 24 << 20 };

static int64_t cells_at, table_size;

void oriel_cells_start(void)
{
    int64_t row = ORIEL_CELL_TABLES * (int64_t)oriel_clocks.bytes;
    table_size = oriel_min(MOST_IN_TABLE, MOST_BYTES / row);
    cells_at = oriel_shadow_claim(table_size * row, table_size * row);
}

static int64_t offset_of(const oriel_cell_t *cell)
{
    int64_t index = (int64_t)(oriel_mix(cell->key) % (uint64_t)table_size);
    return cells_at + (cell->table * table_size + index) * (int64_t)oriel_clocks.bytes;
}

void oriel_cells_release(const oriel_cell_t *cells, int count)
{
    oriel_mail_send();
    const uint64_t *clock = oriel_clock_publish();
    for (int i = 0; i < count; i++)
        oriel_shadow_update(cells[i].owner, offset_of(&cells[i]), ORIEL_OP_MAX, clock, NULL,
                            oriel_clocks.slots);
    oriel_shadow_flush();
}

void oriel_cells_acquire(const oriel_cell_t *cells, int count)
{
    size_t slots = (size_t)oriel_clocks.slots;
    if (count == 0)
        return;
    uint64_t *clocks = oriel_check_allocate((size_t)count, oriel_clocks.bytes);
    for (int i = 0; i < count; i++)
        oriel_shadow_update(cells[i].owner, offset_of(&cells[i]), ORIEL_OP_NO_OP, NULL,
                            clocks + (size_t)i * slots, oriel_clocks.slots);
    oriel_shadow_flush();
    for (int i = 0; i < count; i++)
        oriel_clock_join(clocks + (size_t)i * slots);
    free(clocks);
}

void oriel_cells_acquire_own(oriel_cell_t cell)
{
    oriel_clock_join(oriel_shadow_at(offset_of(&cell)));
}
