#include "race/memory.h"

#include "base/gaps.h"
#include "race/findings.h"
#include "race/snapshots.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BUCKETS = 1024, MOST_LOANS = ORIEL_HISTORY_TOUCHES / 2, MOST_DIGESTED = 256 << 10 };

enum { PAGE = 4096, HOT_BITS = 1 << 23, MOST_HOT_PAGES = 16384 };

bool oriel_memory_has_grown;
static uint8_t hot_pages[HOT_BITS / 8]; /* pages 32 GiB apart share a bit */
static LIST_HEAD(, oriel_exposure) exposures[BUCKETS];
static oriel_spans_t regions, loaned;
static ORIEL_PER_THREAD bool has_begun_operation;
static oriel_supply_t loan_supply = {.size = sizeof(oriel_loan_t), .capacity = MOST_LOANS};

void oriel_exposure_add(oriel_exposure_t *exposure)
{
    LIST_INSERT_HEAD(&exposures[oriel_mix(exposure->id) % BUCKETS], exposure, link);
}

void oriel_exposure_remove(oriel_exposure_t *exposure)
{
    LIST_REMOVE(exposure, link);
}

oriel_exposure_t *oriel_exposure_find(uint64_t id)
{
    oriel_exposure_t *exposure = LIST_FIRST(&exposures[oriel_mix(id) % BUCKETS]);
    while (exposure != NULL && exposure->id != id)
        exposure = LIST_NEXT(exposure, link);
    return exposure;
}

oriel_exposure_t *oriel_exposure_at(int64_t address)
{
    const oriel_region_t *region =
        (oriel_region_t *)oriel_spans_find(&regions, address, address + 1);
    return region != NULL ? region->exposure : NULL;
}

void oriel_region_add(oriel_region_t *region)
{
    region->span.tag = region->exposure->id;
    oriel_spans_insert(&regions, &region->span);
    oriel_store_field(oriel_memory_has_grown, true);
}

static bool is_in_a_window(int64_t low, int64_t high)
{
    return oriel_spans_find(&regions, low, high) != NULL;
}

/* Another thread may get the memory next, in an order that the checker cannot see. */
void oriel_region_remove(oriel_region_t *region)
{
    oriel_spans_remove(&regions, &region->span);
    oriel_history_forget(region->span.low, region->span.high, is_in_a_window);
}

static bool keep_shortest(oriel_span_t *span, void *context)
{
    oriel_span_t **shortest = context;
    if (*shortest == NULL || span->high < (*shortest)->high)
        *shortest = span;
    return true;
}

oriel_region_t *oriel_region_find(const oriel_exposure_t *exposure, int64_t base)
{
    oriel_span_t *shortest = NULL;
    oriel_spans_visit_equal(&regions, base, exposure->id, keep_shortest, (void *)&shortest);
    return (oriel_region_t *)shortest;
}

/* Operations in a row share one time, and so one snapshot. */
uint64_t oriel_memory_begin_operation(void)
{
    has_begun_operation = true;
    return oriel_snapshot_own();
}

static void mark_hot(const oriel_vector_t *rows)
{
    int left = MOST_HOT_PAGES;
    bool is_dense = rows->stride - rows->length < PAGE;
    int64_t length = is_dense ? oriel_rows_end(rows) - rows->start : rows->length;
    for (int64_t row = 0; row < (is_dense ? 1 : rows->rows) && left > 0; row++) {
        uint64_t start = (uint64_t)(rows->start + row * rows->stride);
        for (uint64_t page = start / PAGE; page * PAGE < start + (uint64_t)length && left-- > 0;
             page++)
            hot_pages[page % HOT_BITS / 8] |= 1 << page % 8;
    }
}

bool oriel_memory_is_hot(int64_t address)
{
    uint64_t page = (uint64_t)address / PAGE;
    return (__atomic_load_n(&hot_pages[page % HOT_BITS / 8], __ATOMIC_RELAXED) >> page % 8 & 1) !=
           0;
}

static void check_no_put(const oriel_exposure_t *exposure, const oriel_touch_t *touch)
{
    const oriel_touch_t *call =
        &exposure->no_puts[touch->awaits_wait ? ORIEL_NO_PUT_OF_POST : touch->fences % 2];
    if (call->window != 0 && call->fences == touch->fences)
        oriel_findings_add(&(oriel_finding_t){ORIEL_FAULT_NOPUT,
                                              {*call, *touch},
                                              touch->rows.start,
                                              touch->rows.start + touch->rows.length,
                                              false});
}

void oriel_memory_enter_operation(const oriel_touch_t *touch, uint64_t snapshot)
{
    const oriel_exposure_t *exposure =
        touch->role == ORIEL_ROLE_TARGET ? oriel_exposure_find(touch->window) : NULL;
    /* Its origin hears only later that an operation outside the regions was refused. */
    if (exposure != NULL && exposure->is_dynamic &&
        (oriel_exposure_at(touch->rows.start) == NULL ||
         oriel_exposure_at(oriel_rows_end(&touch->rows) - 1) == NULL))
        return;
    if (exposure != NULL)
        mark_hot(&touch->rows);
    if (exposure != NULL && touch->writes)
        check_no_put(exposure, touch);
    oriel_history_add(touch, snapshot);
}

static bool note_store(oriel_span_t *span, void *context)
{
    const oriel_touch_t *touch = context;
    oriel_exposure_t *exposure = ((oriel_region_t *)span)->exposure;
    if (touch->rows.rows == 1 ||
        (touch->rows.start >= span->low && touch->rows.start < span->high)) {
        int64_t low = oriel_max(touch->rows.start, span->low);
        int64_t length = oriel_min(touch->rows.start + touch->rows.length, span->high) - low;
        exposure->last_store = *touch;
        exposure->last_store.rows = (oriel_vector_t){low, length, 1, length};
        exposure->last_store.window = exposure->id;
    }
    return true;
}

/* Returns whether it may lie in a window. */
static bool note_in_windows(const oriel_touch_t *touch)
{
    int64_t low = touch->rows.start, high = oriel_rows_end(&touch->rows);
    if (touch->writes)
        oriel_spans_visit(&regions, low, high, note_store, (void *)touch);
    return is_in_a_window(low, high);
}

/* Other memory is freed and reused in an order that the checker cannot see, as by malloc. So a
 * touch of it is remembered only while an operation has it on loan. */
uint64_t oriel_memory_enter_own(oriel_touch_t *touch)
{
    touch->begun = touch->done = oriel_clock_access(has_begun_operation);
    has_begun_operation = false;
    uint64_t snapshot = oriel_snapshot_own();
    touch->rank = oriel_clocks.rank;
    touch->type = ORIEL_TYPE_COUNT;
    if (!note_in_windows(touch)) {
        oriel_history_compare(touch, snapshot);
        return 0;
    }
    oriel_history_add(touch, snapshot);
    return snapshot;
}

/* Never 0. */
static uint64_t digest_of(const oriel_vector_t *rows)
{
    uint64_t digest = 0;
    for (int64_t row = 0, left = MOST_DIGESTED; row < rows->rows && left > 0; row++) {
        const char *bytes = oriel_pointer(rows->start + row * rows->stride);
        int64_t length = oriel_min(rows->length, left), at = 0;
        for (uint64_t word; at + 8 <= length; at += 8) {
            memcpy(&word, bytes + at, sizeof word);
            digest = (digest << 5 | digest >> 59) * 3 + word;
        }
        for (; at < length; at++)
            digest = (digest << 5 | digest >> 59) * 3 + (uint8_t)bytes[at];
        left -= length;
    }
    return digest != 0 ? digest : 1;
}

void oriel_loan_begin(const oriel_touch_t *touch, uint64_t snapshot, bool is_readable,
                      oriel_loan_t **loans)
{
    oriel_loan_t *loan = oriel_supply_take(&loan_supply);
    note_in_windows(touch);
    if (loan == NULL || (loan->entry = oriel_history_open(touch, snapshot)) == NULL) {
        oriel_gap_note(ORIEL_GAP_TOO_MANY_PENDING);
        if (loan != NULL)
            oriel_supply_give(&loan_supply, loan);
        return;
    }
    mark_hot(&touch->rows);
    loan->digest = is_readable && !touch->writes ? digest_of(&touch->rows) : 0;
    loan->span.low = touch->rows.start;
    loan->span.high = oriel_rows_end(&touch->rows);
    oriel_spans_insert(&loaned, &loan->span);
    loan->next = *loans;
    *loans = loan;
    oriel_store_field(oriel_memory_has_grown, true);
}

/* The program may have freed the buffer too soon, and malloc unmaps only large blocks. */
static bool has_changed(const oriel_loan_t *loan)
{
    enum { LARGE = 4096 };
    const oriel_vector_t *rows = &oriel_entry_touch(loan->entry)->rows;
    int64_t page = rows->start & -(int64_t)getpagesize();
    if (rows->length >= LARGE &&
        ORIEL_SYSCALL(SYS_msync, page, rows->start + rows->length - page, MS_ASYNC) != 0)
        return true;
    return digest_of(rows) != loan->digest;
}

void oriel_loans_end(oriel_loan_t *loans, oriel_moment_t done)
{
    for (oriel_loan_t *loan; (loan = loans) != NULL;) {
        const oriel_touch_t *touch = oriel_entry_touch(loan->entry);
        if (loan->digest != 0 && !oriel_entry_has_raced(loan->entry) && has_changed(loan))
            oriel_findings_add(&(oriel_finding_t){ORIEL_FAULT_CHANGED_BUFFER,
                                                  {*touch, *touch},
                                                  loan->span.low,
                                                  loan->span.high,
                                                  false});
        if (is_in_a_window(loan->span.low, loan->span.high))
            oriel_history_close(loan->entry, done);
        else
            oriel_history_erase(loan->entry);
        oriel_spans_remove(&loaned, &loan->span);
        loans = loan->next;
        oriel_supply_give(&loan_supply, loan);
    }
}

bool oriel_memory_matters(int64_t low, int64_t high)
{
    return is_in_a_window(low, high) || oriel_spans_find(&loaned, low, high) != NULL;
}

void oriel_memory_visit(oriel_span_fn *visit, void *context)
{
    if (oriel_spans_visit(&regions, INT64_MIN, INT64_MAX, visit, context))
        oriel_spans_visit(&loaned, INT64_MIN, INT64_MAX, visit, context);
}
