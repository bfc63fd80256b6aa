#include "race/history.h"

#include "base/gaps.h"
#include "base/spans.h"
#include "race/findings.h"
#include "race/snapshots.h"

#include <sys/queue.h>

/* An entry wears as operations are compared with it, and is forgotten when it is worn out. That
 * bounds the time for each. One that is already ordered before them matters less, and wears faster.
 */
enum { WORN_OUT = 4096, WEAR_IF_ORDERED = 16, MOST_COMPARED = 8192, MOST_WORN_AT_ONCE = 32 };

enum { FETCHED_BITS = 1 << 22, MOST_FETCHED_ELEMENTS = 256, RECENT_SITES = 256 };

typedef enum state { FREE, DONE, OPEN, AWAITING } state_t;

struct oriel_entry {
    oriel_span_t span;
    TAILQ_ENTRY(oriel_entry) link;
    oriel_touch_t touch;
    uint64_t snapshot;
    uint16_t wear;
    uint8_t state;
    bool has_raced;
};

typedef TAILQ_HEAD(entries, oriel_entry) entries_t;

static oriel_supply_t supply = {.size = sizeof(oriel_entry_t), .capacity = ORIEL_HISTORY_TOUCHES};
/* By whether they are the program's, and whether they write: most touches need search only some. */
static oriel_spans_t sets[2][2];
static entries_t by_age = TAILQ_HEAD_INITIALIZER(by_age),
                 awaiting = TAILQ_HEAD_INITIALIZER(awaiting);
/* The last entry of each instruction, which its next access may extend. */
static oriel_entry_t *recent[RECENT_SITES];
/* A bit for each address that an accumulate has fetched from. Addresses share bits. */
static uint8_t fetched[FETCHED_BITS / 8];

static oriel_spans_t *set_of(const oriel_touch_t *touch)
{
    return &sets[oriel_touch_is_programs(touch)][touch->writes];
}

void oriel_history_note_poll(int64_t address)
{
    uint64_t bit = oriel_mix((uint64_t)address) % FETCHED_BITS;
    fetched[bit / 8] |= 1 << bit % 8;
}

static void note_fetch(const oriel_touch_t *touch)
{
    int64_t size = oriel_type_sizes[touch->type];
    int64_t end = oriel_min(touch->rows.length, MOST_FETCHED_ELEMENTS * size);
    for (int64_t at = 0; at < end; at += size)
        oriel_history_note_poll(touch->rows.start + at);
}

static bool was_fetched(int64_t address)
{
    uint64_t bit = oriel_mix((uint64_t)address) % FETCHED_BITS;
    return (fetched[bit / 8] >> bit % 8 & 1) != 0;
}

/* A rank that has fetched a flag knows that the accumulate which raised it has landed, although its
 * origin may not have flushed yet. */
static bool precedes(const oriel_touch_t *first, const oriel_touch_t *second, const uint64_t *clock)
{
    return oriel_moment_precedes(first->done, clock) ||
           (first->is_flag && first->rank != second->rank &&
            oriel_moment_precedes(first->begun, clock) && was_fetched(first->rows.start));
}

typedef struct search {
    const oriel_touch_t *touch;
    const uint64_t *clock;
    int compared, worn_count;
    bool has_raced;
    oriel_entry_t *worn[MOST_WORN_AT_ONCE];
} search_t;

static bool compare(oriel_span_t *span, void *context)
{
    search_t *search = context;
    oriel_entry_t *entry = (oriel_entry_t *)span;
    const oriel_touch_t *old = &entry->touch, *new = search->touch;
    const uint64_t *old_clock = oriel_snapshot_clock(entry->snapshot);
    bool is_ordered = precedes(old, new, search->clock);
    int64_t low, high;
    if (!is_ordered && old_clock != NULL && !precedes(new, old, old_clock) &&
        oriel_touches_conflict(old, new, &low, &high)) {
        oriel_fault_t fault = new->role == ORIEL_ROLE_LOCK ? ORIEL_FAULT_NOCHECK : ORIEL_FAULT_RACE;
        bool has_begun = oriel_moment_precedes(old->begun, search->clock) ||
                         oriel_moment_precedes(new->begun, old_clock);
        oriel_findings_add(&(oriel_finding_t){fault, {*old, *new}, low, high, has_begun});
        entry->has_raced = search->has_raced = true;
    }
    if (entry->state == DONE && entry->wear < WORN_OUT && !oriel_touch_is_programs(new))
        entry->wear += is_ordered ? WEAR_IF_ORDERED : 1;
    bool is_worn = entry->state == DONE && (entry->wear >= WORN_OUT || old_clock == NULL);
    if (is_worn && search->worn_count < MOST_WORN_AT_ONCE)
        search->worn[search->worn_count++] = entry;
    return ++search->compared < MOST_COMPARED;
}

static void unlink_entry(oriel_entry_t *entry)
{
    oriel_spans_remove(set_of(&entry->touch), &entry->span);
    if (entry->state != OPEN)
        TAILQ_REMOVE(entry->state == DONE ? &by_age : &awaiting, entry, link);
    entry->state = FREE;
}

void oriel_history_erase(oriel_entry_t *entry)
{
    unlink_entry(entry);
    oriel_supply_give(&supply, entry);
}

/* Returns whether it races. */
static bool search_for(const oriel_touch_t *touch, uint64_t snapshot)
{
    search_t search; /* its array is left unset */
    search.touch = touch;
    search.clock = oriel_snapshot_clock(snapshot);
    search.compared = search.worn_count = 0;
    search.has_raced = false;
    bool is_whole = search.clock != NULL;
    if (touch->fetches)
        note_fetch(touch);
    for (int programs = 0; is_whole && programs <= !oriel_touch_is_programs(touch); programs++) {
        for (int writes = 1; is_whole && writes >= !touch->writes; writes--)
            is_whole = oriel_spans_visit(&sets[programs][writes], touch->rows.start,
                                         oriel_rows_end(&touch->rows), compare, &search);
    }
    if (!is_whole || search.worn_count > 0)
        oriel_gap_note(ORIEL_GAP_FORGOTTEN);
    for (int i = 0; i < search.worn_count; i++)
        oriel_history_erase(search.worn[i]);
    return search.has_raced;
}

void oriel_history_compare(const oriel_touch_t *touch, uint64_t snapshot)
{
    search_for(touch, snapshot);
}

static oriel_entry_t *make_entry(const oriel_touch_t *touch, uint64_t snapshot)
{
    oriel_entry_t *entry = oriel_supply_take(&supply);
    if (entry == NULL) {
        oriel_gap_note(TAILQ_EMPTY(&by_age) ? ORIEL_GAP_TOO_MANY_PENDING : ORIEL_GAP_FORGOTTEN);
        if (TAILQ_EMPTY(&by_age))
            return NULL;
        oriel_history_erase(TAILQ_FIRST(&by_age));
        entry = oriel_supply_take(&supply);
    }
    entry->touch = *touch;
    entry->snapshot = snapshot;
    return entry;
}

/* Touches with one tag differ at most in their bytes and times. */
static uint64_t tag_of(const oriel_touch_t *touch)
{
    uint64_t kind =
        (uint64_t)touch->begun.slot << 16 | touch->is_poll << 15 | touch->role << 8 | touch->type;
    return oriel_mix(oriel_mix(touch->site) + kind) | 1;
}

static bool find_repeat(oriel_span_t *span, void *context)
{
    oriel_entry_t *old = (oriel_entry_t *)span, **found = context;
    const oriel_vector_t *rows = &(*found)->touch.rows, *old_rows = &old->touch.rows;
    bool is_covered = old_rows->rows == 1
                          ? old_rows->length <= rows->length
                          : old_rows->length == rows->length && old_rows->stride == rows->stride &&
                                old_rows->rows <= rows->rows;
    if (is_covered)
        *found = old;
    return !is_covered;
}

/* A loop's touch takes the place of the one from its last turn. Whatever arrives later and races
 * with that one races with this one too. */
static void link_entry(oriel_entry_t *entry, state_t state)
{
    oriel_spans_t *set = set_of(&entry->touch);
    oriel_entry_t *found = entry;
    entry->state = state;
    entry->span.low = entry->touch.rows.start;
    entry->span.high = oriel_rows_end(&entry->touch.rows);
    entry->span.tag = state == DONE ? tag_of(&entry->touch) : 0;
    if (state == DONE &&
        !oriel_spans_visit_equal(set, entry->span.low, entry->span.tag, find_repeat, &found))
        oriel_history_erase(found);
    oriel_spans_insert(set, &entry->span);
    if (state != OPEN)
        TAILQ_INSERT_TAIL(state == DONE ? &by_age : &awaiting, entry, link);
}

/* Grows the entry of the instruction's last access, if this one is adjacent to it. */
static bool extend(oriel_entry_t *entry, const oriel_touch_t *touch, uint64_t snapshot)
{
    if (entry == NULL || entry->state != DONE || entry->snapshot != snapshot ||
        entry->span.tag != tag_of(touch) || entry->touch.writes != touch->writes)
        return false;
    int64_t low = touch->rows.start, high = low + touch->rows.length;
    if (low > entry->span.high || high < entry->span.low)
        return false;
    low = oriel_min(low, entry->span.low);
    high = oriel_max(high, entry->span.high);
    unlink_entry(entry);
    entry->touch.rows = (oriel_vector_t){low, high - low, 1, high - low};
    link_entry(entry, DONE);
    return true;
}

void oriel_history_add(const oriel_touch_t *touch, uint64_t snapshot)
{
    oriel_entry_t **last =
        &recent[oriel_mix(4 * touch->site + 2 * touch->writes + touch->is_poll) % RECENT_SITES];
    bool is_instruction = touch->role == ORIEL_ROLE_INSTRUCTION;
    search_for(touch, snapshot);
    if (is_instruction && extend(*last, touch, snapshot))
        return;
    oriel_entry_t *entry = make_entry(touch, snapshot);
    if (entry != NULL)
        link_entry(entry, touch->awaits_wait ? AWAITING : DONE);
    if (is_instruction)
        *last = entry;
}

oriel_entry_t *oriel_history_open(const oriel_touch_t *touch, uint64_t snapshot)
{
    bool has_raced = search_for(touch, snapshot);
    oriel_entry_t *entry = make_entry(touch, snapshot);
    if (entry != NULL) {
        entry->has_raced = has_raced;
        link_entry(entry, OPEN);
    }
    return entry;
}

const oriel_touch_t *oriel_entry_touch(const oriel_entry_t *entry)
{
    return &entry->touch;
}

bool oriel_entry_has_raced(const oriel_entry_t *entry)
{
    return entry->has_raced;
}

void oriel_history_close(oriel_entry_t *entry, oriel_moment_t done)
{
    unlink_entry(entry);
    entry->touch.done = done;
    link_entry(entry, DONE);
}

void oriel_history_end_exposure(uint64_t window, oriel_moment_t done)
{
    for (oriel_entry_t *entry, *next = TAILQ_FIRST(&awaiting); (entry = next) != NULL;) {
        next = TAILQ_NEXT(entry, link);
        if (entry->touch.window == window)
            oriel_history_close(entry, done);
    }
}

typedef struct sweep {
    bool (*keeps)(int64_t low, int64_t high);
    entries_t doomed;
} sweep_t;

static bool doom(oriel_span_t *span, void *context)
{
    sweep_t *sweep = context;
    oriel_entry_t *entry = (oriel_entry_t *)span;
    if (entry->state == DONE && !sweep->keeps(span->low, span->high)) {
        TAILQ_REMOVE(&by_age, entry, link);
        TAILQ_INSERT_TAIL(&sweep->doomed, entry, link);
        entry->state = OPEN; /* which is in no list of the history's */
    }
    return true;
}

void oriel_history_forget(int64_t low, int64_t high, bool (*keeps)(int64_t low, int64_t high))
{
    sweep_t sweep = {keeps, TAILQ_HEAD_INITIALIZER(sweep.doomed)};
    for (int set = 0; set < 4; set++)
        oriel_spans_visit(&sets[set / 2][set % 2], low, high, doom, &sweep);
    for (oriel_entry_t *entry, *next = TAILQ_FIRST(&sweep.doomed); (entry = next) != NULL;) {
        next = TAILQ_NEXT(entry, link);
        oriel_history_erase(entry);
    }
}
