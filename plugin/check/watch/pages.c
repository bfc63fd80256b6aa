#include "watch/pages.h"

#include "base/gaps.h"
#include "base/system.h"
#include "watch/maps.h"

#include <errno.h>
#include <sys/mman.h>

/* Leaves cover 64 GiB in all. */
enum {
    LEAF_PAGES = 512,
    LEAF_BYTES = LEAF_PAGES * ORIEL_PAGE,
    LEAVES = 1 << 15,
    SLOTS = 2 * LEAVES
};

/* A page's state. The bits above these count its traps. */
enum { IS_KNOWN = 1, IS_DATA = 2, IS_CODE = 4, IS_CLOSED = 8, ONE_TRAP = 16, FLAGS = ONE_TRAP - 1 };

typedef struct leaf {
    int64_t start;
    int closed;
    uint16_t pages[LEAF_PAGES];
} leaf_t;

static oriel_spinlock_t lock;
static leaf_t *leaves;
static int leaf_count;
static uint16_t slots[SLOTS]; /* a hash table of leaves, numbered from 1 */
static oriel_holder_t *holders;
static int64_t closed;
static uint64_t openings;
static bool maps_are_stale = true, maps_may_lack;

static leaf_t *leaf_of(int64_t address, bool makes)
{
    int64_t start = address & -(int64_t)LEAF_BYTES;
    size_t at = oriel_mix((uint64_t)start) % SLOTS;
    while (slots[at] != 0 && leaves[slots[at] - 1].start != start)
        at = (at + 1) % SLOTS;
    if (slots[at] == 0 && makes && leaf_count < LEAVES) {
        if (leaves == NULL)
            leaves = oriel_reserve(LEAVES * sizeof *leaves);
        leaves[leaf_count].start = start;
        slots[at] = (uint16_t)++leaf_count;
    }
    return slots[at] != 0 ? &leaves[slots[at] - 1] : NULL;
}

/* Pages [first, end) of a leaf. */
typedef void part_fn(leaf_t *leaf, int first, int end);

static void visit_part(leaf_t *leaf, oriel_range_t range, part_fn *visit)
{
    if (leaf == NULL || range.high <= leaf->start || range.low >= leaf->start + LEAF_BYTES)
        return;
    int64_t low = oriel_max(range.low - leaf->start, 0);
    int64_t high = oriel_min(range.high - leaf->start, LEAF_BYTES);
    visit(leaf, (int)(low / ORIEL_PAGE), (int)((high + ORIEL_PAGE - 1) / ORIEL_PAGE));
}

static void visit_known(oriel_range_t range, part_fn *visit)
{
    if (range.low < 0 || range.high <= range.low)
        return;
    if ((range.high - range.low) / LEAF_BYTES > leaf_count) {
        for (int i = 0; i < leaf_count; i++)
            visit_part(&leaves[i], range, visit);
        return;
    }
    for (int64_t at = range.low & -(int64_t)LEAF_BYTES; at < range.high; at += LEAF_BYTES)
        visit_part(leaf_of(at, false), range, visit);
}

static long protect(const leaf_t *leaf, int first, int end, int rights)
{
    return ORIEL_SYSCALL(SYS_mprotect, leaf->start + (int64_t)first * ORIEL_PAGE,
                         (end - first) * ORIEL_PAGE, rights);
}

static void mark(leaf_t *leaf, int first, int end, bool is_closed)
{
    for (int i = first; i < end; i++)
        leaf->pages[i] ^= IS_CLOSED;
    leaf->closed += is_closed ? end - first : first - end;
    oriel_store_field(closed, closed + (is_closed ? end - first : first - end));
}

static void open_part(leaf_t *leaf, int first, int end)
{
    for (int next; first < end && leaf->closed > 0; first = next) {
        int flags = leaf->pages[first] & FLAGS;
        for (next = first + 1; next < end && (leaf->pages[next] & FLAGS) == flags;)
            next++;
        if ((flags & IS_CLOSED) == 0)
            continue;
        int rights = PROT_READ | PROT_WRITE | (flags & IS_CODE ? PROT_EXEC : 0);
        if (protect(leaf, first, next, rights) == -ENOMEM && (first > 0 || end < LEAF_PAGES)) {
            /* The process has all the mappings that it may have. Opening whole runs joins some. */
            visit_known(ORIEL_ALL_MEMORY, open_part);
            oriel_gap_note(ORIEL_GAP_SAMPLED);
            return;
        }
        mark(leaf, first, next, false);
        oriel_store_field(openings, openings + 1);
    }
}

static bool open_range(oriel_range_t range)
{
    int64_t before = closed;
    if (closed > 0)
        visit_known(range, open_part);
    return closed < before;
}

bool oriel_pages_open(oriel_range_t range)
{
    oriel_spin_lock(&lock);
    bool was_closed = open_range(range);
    oriel_spin_unlock(&lock);
    return was_closed;
}

void oriel_pages_open_cold(bool (*is_hot)(int64_t address))
{
    oriel_spin_lock(&lock);
    for (leaf_t *leaf = leaves; leaf < leaves + leaf_count; leaf++) {
        for (int first = 0, end; first < LEAF_PAGES && leaf->closed > 0; first = end + 1) {
            for (end = first; end < LEAF_PAGES && !is_hot(leaf->start + (int64_t)end * ORIEL_PAGE);)
                end++;
            open_part(leaf, first, end);
        }
    }
    oriel_spin_unlock(&lock);
}

int64_t oriel_pages_count_hot(bool (*is_hot)(int64_t address))
{
    int64_t count = 0;
    oriel_spin_lock(&lock);
    for (const leaf_t *leaf = leaves; leaf < leaves + leaf_count; leaf++) {
        for (int i = 0, left = leaf->closed; left > 0; i++) {
            bool is_closed = leaf->pages[i] & IS_CLOSED;
            left -= is_closed;
            count += is_closed && is_hot(leaf->start + (int64_t)i * ORIEL_PAGE);
        }
    }
    oriel_spin_unlock(&lock);
    return count;
}

int oriel_pages_trap(int64_t address)
{
    int traps = 0, index = (int)(address % LEAF_BYTES / ORIEL_PAGE);
    oriel_spin_lock(&lock);
    leaf_t *leaf = leaf_of(address, false);
    if (leaf != NULL && (leaf->pages[index] & IS_CLOSED) != 0) {
        traps = (int)oriel_min(leaf->pages[index] / ONE_TRAP + 1, ORIEL_PAGE_MOST_TRAPS);
        leaf->pages[index] = (uint16_t)((leaf->pages[index] & FLAGS) | traps * ONE_TRAP);
        open_part(leaf, index, index + 1);
    }
    oriel_spin_unlock(&lock);
    return traps;
}

void oriel_pages_add_holder(oriel_holder_t *holder)
{
    holder->next = oriel_load_field(holders);
    while (!__atomic_compare_exchange_n(&holders, &holder->next, holder, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

bool oriel_pages_hold(oriel_holder_t *holder, const oriel_range_t *ranges, int count)
{
    if (count == 0 && holder->count == 0)
        return false;
    oriel_spin_lock(&lock);
    bool was_closed = holder->is_in_the_way;
    holder->is_in_the_way = false;
    holder->count = count;
    for (int i = 0; i < count; i++)
        was_closed |= open_range(holder->ranges[i] = ranges[i]);
    oriel_spin_unlock(&lock);
    return was_closed;
}

/* The file shows a closed page as unreadable, so each page's rights are kept from before. */
static void learn(uint16_t *page, int64_t address)
{
    if (maps_are_stale || (maps_may_lack && oriel_maps_find(address) == ORIEL_MAPPING_NONE)) {
        oriel_maps_read();
        maps_are_stale = maps_may_lack = false;
    }
    oriel_mapping_t kind = oriel_maps_find(address);
    if (kind == ORIEL_MAPPING_SPECIAL)
        oriel_gap_note(ORIEL_GAP_UNWATCHABLE_MEMORY);
    if (kind != ORIEL_MAPPING_NONE)
        *page = IS_KNOWN | (kind >= ORIEL_MAPPING_DATA ? IS_DATA : 0) |
                (kind == ORIEL_MAPPING_DATA_AND_CODE ? IS_CODE : 0);
}

/* Returns whether it has marked any of the pages [first, end). */
static bool mark_held(const leaf_t *leaf, int first, int end, oriel_range_t range, bool *must_stay)
{
    int64_t low = oriel_max(range.low - leaf->start, (int64_t)first * ORIEL_PAGE);
    int64_t high = oriel_min(range.high - leaf->start, (int64_t)end * ORIEL_PAGE);
    for (int64_t at = low & -(int64_t)ORIEL_PAGE; low < high && at < high; at += ORIEL_PAGE)
        must_stay[at / ORIEL_PAGE] = true;
    return low < high;
}

static void close_part(leaf_t *leaf, int first, int end)
{
    bool must_stay[LEAF_PAGES];
    if (leaf->closed == LEAF_PAGES)
        return;
    for (int i = first; i < end; i++) {
        if (leaf->pages[i] == 0)
            learn(&leaf->pages[i], leaf->start + (int64_t)i * ORIEL_PAGE);
        must_stay[i] = (leaf->pages[i] & (IS_DATA | IS_CLOSED)) != IS_DATA;
    }
    for (oriel_holder_t *holder = oriel_load_field(holders); holder; holder = holder->next) {
        mark_held(leaf, first, end, holder->own, must_stay);
        for (int i = 0; i < holder->count; i++)
            holder->is_in_the_way |= mark_held(leaf, first, end, holder->ranges[i], must_stay);
    }
    for (int next; first < end; first = next) {
        for (next = first + 1; next < end && must_stay[next] == must_stay[first];)
            next++;
        if (must_stay[first])
            continue;
        /* A failure may have closed some of them. */
        bool has_failed = protect(leaf, first, next, PROT_NONE) != 0;
        mark(leaf, first, next, true);
        if (has_failed) {
            oriel_gap_note(ORIEL_GAP_UNWATCHABLE_MEMORY);
            open_part(leaf, first, next);
        }
    }
}

static void close_fresh_part(leaf_t *leaf, int first, int end)
{
    for (int i = first; i < end && leaf->closed < LEAF_PAGES; i++) {
        if ((leaf->pages[i] & IS_CLOSED) == 0)
            leaf->pages[i] &= FLAGS;
    }
    close_part(leaf, first, end);
}

void oriel_pages_close(oriel_range_t range, bool is_fresh)
{
    /* A datatype of addresses, or a window at MPI_BOTTOM, may span the whole address space. */
    if (range.low < 0 || range.high - range.low > (int64_t)LEAVES * LEAF_BYTES / 2) {
        oriel_gap_note(ORIEL_GAP_UNWATCHABLE_MEMORY);
        return;
    }
    oriel_spin_lock(&lock);
    for (int64_t at = range.low & -(int64_t)LEAF_BYTES; at < range.high; at += LEAF_BYTES) {
        leaf_t *leaf = leaf_of(at, true);
        if (leaf == NULL)
            oriel_gap_note(ORIEL_GAP_UNWATCHABLE_MEMORY);
        visit_part(leaf, range, is_fresh ? close_fresh_part : close_part);
    }
    oriel_spin_unlock(&lock);
}

static void forget_part(leaf_t *leaf, int first, int end)
{
    for (int i = first; i < end; i++) {
        if ((leaf->pages[i] & IS_CLOSED) == 0)
            leaf->pages[i] = 0;
    }
}

void oriel_pages_forget(oriel_range_t range)
{
    oriel_spin_lock(&lock);
    visit_known(range, forget_part);
    maps_are_stale = true;
    oriel_spin_unlock(&lock);
}

void oriel_pages_expect_new(void)
{
    oriel_spin_lock(&lock);
    maps_may_lack = true;
    oriel_spin_unlock(&lock);
}

int64_t oriel_pages_closed(void)
{
    return oriel_load_field(closed);
}

uint64_t oriel_pages_openings(void)
{
    return oriel_load_field(openings);
}
