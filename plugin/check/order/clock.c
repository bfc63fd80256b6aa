#include "order/clock.h"

/* A clock grows with the job, so a large job gets fewer slots for each rank. */
enum { MOST_SLOTS = 16, FEWEST_SLOTS = 4, RANKS_WITH_MOST = 32 };

typedef struct own {
    uint64_t *times;
    uint64_t label, news;
    int slot;
    bool is_published;
} own_t;

oriel_clocks_t oriel_clocks;
static ORIEL_PER_THREAD own_t own;
static uint64_t last_times[MOST_SLOTS];
static int slots_per_rank;
static unsigned threads;

void oriel_clocks_start(int rank, int ranks)
{
    slots_per_rank = ranks <= RANKS_WITH_MOST ? MOST_SLOTS : FEWEST_SLOTS;
    int slots = ranks * slots_per_rank;
    oriel_clocks = (oriel_clocks_t){rank, ranks, slots, (size_t)slots * sizeof(uint64_t)};
    oriel_clock_now();
}

/* The first thread keeps its slot to itself. */
static uint64_t *times(void)
{
    if (own.times == NULL) {
        unsigned number = __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED);
        int place = number == 0 ? 0 : 1 + (int)((number - 1) % (unsigned)(slots_per_rank - 1));
        own = (own_t){.times = oriel_reserve(oriel_clocks.bytes),
                      .slot = oriel_clocks.rank * slots_per_rank + place,
                      .is_published = true};
    }
    return own.times;
}

static oriel_moment_t advance(void)
{
    uint64_t *clock = times();
    clock[own.slot] =
        __atomic_add_fetch(&last_times[own.slot % slots_per_rank], 1, __ATOMIC_RELAXED);
    own.is_published = false;
    own.label = 0;
    return (oriel_moment_t){clock[own.slot], own.slot};
}

oriel_moment_t oriel_clock_tick(void)
{
    oriel_moment_t now = advance();
    own.news++;
    return now;
}

oriel_moment_t oriel_clock_now(void)
{
    const uint64_t *clock = times();
    return own.is_published ? advance() : (oriel_moment_t){clock[own.slot], own.slot};
}

oriel_moment_t oriel_clock_access(bool follows_operation)
{
    return follows_operation || own.is_published ? oriel_clock_tick() : oriel_clock_now();
}

const uint64_t *oriel_clock_publish(void)
{
    const uint64_t *clock = times();
    own.is_published = true;
    return clock;
}

void oriel_clock_join(const uint64_t *other)
{
    uint64_t *clock = times();
    for (int slot = 0; slot < oriel_clocks.slots; slot++) {
        uint64_t time = __atomic_load_n(&other[slot], __ATOMIC_ACQUIRE);
        if (time > clock[slot]) {
            clock[slot] = time;
            own.label = 0;
            own.news++;
        }
    }
}

const uint64_t *oriel_clock_read(void)
{
    return times();
}

uint64_t *oriel_clock_label(void)
{
    return &own.label;
}

uint64_t oriel_clock_news(void)
{
    return own.news;
}

void oriel_clock_drop(void)
{
    if (own.times != NULL)
        ORIEL_SYSCALL(SYS_munmap, own.times, oriel_clocks.bytes);
    own.times = NULL;
}
