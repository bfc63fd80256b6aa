#include "order/threads.h"

#include "order/clock.h"

enum { MOST_CELLS = 4096, MOST_BYTES = 16 << 20 };

static uint64_t *cells;
static size_t cell_count;
static bool has_threads;

void oriel_threads_start(void)
{
    cell_count = (size_t)oriel_min(MOST_CELLS, MOST_BYTES / (int64_t)oriel_clocks.bytes);
    oriel_store_field(cells, oriel_reserve(cell_count * oriel_clocks.bytes));
}

void oriel_threads_expect_more(void)
{
    oriel_store_field(has_threads, true);
}

bool oriel_threads_are_many(void)
{
    return oriel_load_field(has_threads);
}

static uint64_t *cell_of(uintptr_t key)
{
    uint64_t *all = oriel_threads_are_many() ? oriel_load_field(cells) : NULL;
    return all != NULL ? all + oriel_mix(key) % cell_count * (size_t)oriel_clocks.slots : NULL;
}

void oriel_threads_release(uintptr_t key)
{
    uint64_t *cell = cell_of(key);
    if (cell == NULL)
        return;
    const uint64_t *clock = oriel_clock_publish();
    for (int slot = 0; slot < oriel_clocks.slots; slot++) {
        uint64_t seen = __atomic_load_n(&cell[slot], __ATOMIC_RELAXED);
        while (seen < clock[slot] &&
               !__atomic_compare_exchange_n(&cell[slot], &seen, clock[slot], true, __ATOMIC_RELEASE,
                                            __ATOMIC_RELAXED))
            continue;
    }
}

void oriel_threads_acquire(uintptr_t key)
{
    const uint64_t *cell = cell_of(key);
    if (cell != NULL)
        oriel_clock_join(cell);
}
