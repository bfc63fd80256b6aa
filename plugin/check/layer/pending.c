#include "layer/pending.h"

#include "base/gaps.h"
#include "order/threads.h"
#include "race/lock.h"

enum { MOST_OPERATIONS = 1 << 17 };

static oriel_supply_t supply = {.size = sizeof(oriel_operation_t), .capacity = MOST_OPERATIONS};
static uint64_t serials;

oriel_operation_t *oriel_pending_add(oriel_window_t *window, int rank)
{
    oriel_target_t *target = &window->targets[rank];
    oriel_operation_t *operation = oriel_supply_take(&supply);
    if (operation == NULL) {
        oriel_gap_note(ORIEL_GAP_TOO_MANY_PENDING);
        return NULL;
    }
    operation->serial = __atomic_add_fetch(&serials, 1, __ATOMIC_RELEASE);
    operation->window = window;
    operation->rank = rank;
    TAILQ_INSERT_TAIL(&target->borrowing, operation, link);
    if (!target->is_busy)
        LIST_INSERT_HEAD(&window->busy, target, busy_link);
    target->is_busy = true;
    return operation;
}

bool oriel_pending_find_any(const oriel_window_t *window, oriel_touch_t *touch)
{
    for (const oriel_target_t *target = LIST_FIRST(&window->busy); target != NULL;
         target = LIST_NEXT(target, busy_link)) {
        const oriel_operation_t *operation = TAILQ_FIRST(&target->borrowing);
        if (operation != NULL && operation->letters != NULL) {
            *touch = operation->letters->touch;
            return true;
        }
    }
    return false;
}

/* Flags that are few get a cell each, so that one flag gives no order for another. */
int oriel_flags_cells(const oriel_window_t *window, int rank, oriel_flags_t flags, bool releases,
                      oriel_cell_t cells[ORIEL_MOST_FLAGS + 1])
{
    int count = 0;
    for (; count < flags.count; count++)
        cells[count] = oriel_window_cell(window, rank, ORIEL_FOR_FLAG,
                                         (uint64_t)(flags.address + count * flags.size));
    if (releases || flags.count == 0)
        cells[count++] = oriel_window_cell(window, rank, ORIEL_FOR_ANY_ACCUMULATE, 0);
    if (releases == (flags.count == 0))
        cells[count++] = oriel_window_cell(window, rank, ORIEL_FOR_LONG_ACCUMULATE, 0);
    return count;
}

static void post_letters(oriel_operation_t *operation, oriel_moment_t done, bool awaits_wait)
{
    for (oriel_letter_t *letter; (letter = operation->letters) != NULL;) {
        operation->letters = letter->next;
        letter->touch.done = awaits_wait ? (oriel_moment_t){ORIEL_NEVER, 0} : done;
        letter->touch.awaits_wait = awaits_wait;
        oriel_letter_post(letter);
    }
}

static bool is_overtaken(const oriel_letter_t *earlier, const oriel_touch_t *fetch)
{
    for (; earlier != NULL; earlier = earlier->next) {
        const oriel_vector_t *rows = &earlier->touch.rows;
        if (earlier->touch.type != fetch->type || rows->start < fetch->rows.start ||
            oriel_rows_end(rows) > oriel_rows_end(&fetch->rows))
            return false;
    }
    return true;
}

/* An origin's accumulates to one element take effect in order, so a fetch vouches for the last few.
 */
static void complete_before_fetch(oriel_target_t *target, const oriel_touch_t *fetch,
                                  oriel_moment_t done)
{
    enum { MOST_SEARCHED = 32 };
    oriel_operation_t *earlier, *next = TAILQ_LAST(&target->travelling, oriel_operations);
    for (int i = 0; i < MOST_SEARCHED && fetch->rows.rows == 1 && (earlier = next) != NULL; i++) {
        next = TAILQ_PREV(earlier, oriel_operations, link);
        if (is_overtaken(earlier->letters, fetch)) {
            TAILQ_REMOVE(&target->travelling, earlier, link);
            post_letters(earlier, done, false);
            oriel_supply_give(&supply, earlier);
        }
    }
}

static void complete_locally(oriel_operation_t *operation, oriel_moment_t done)
{
    oriel_target_t *target = &operation->window->targets[operation->rank];
    TAILQ_REMOVE(&target->borrowing, operation, link);
    operation->serial = 0;
    oriel_loans_end(operation->loans, done);
    if (operation->fetches_flags && operation->letters != NULL)
        complete_before_fetch(target, &operation->letters->touch, done);
    if (operation->has_result)
        post_letters(operation, done, false);
    if (operation->fetches_flags)
        TAILQ_INSERT_TAIL(&operation->window->fetched, operation, link);
    else if (operation->letters != NULL)
        TAILQ_INSERT_TAIL(&target->travelling, operation, link);
    else
        oriel_supply_give(&supply, operation);
}

static void complete_target(oriel_target_t *target, oriel_completion_t completion, uint64_t last,
                            oriel_moment_t done)
{
    oriel_operation_t *operation;
    while ((operation = TAILQ_FIRST(&target->borrowing)) != NULL && operation->serial <= last)
        complete_locally(operation, done);
    while (completion != ORIEL_COMPLETE_LOCALLY &&
           (operation = TAILQ_FIRST(&target->travelling)) != NULL) {
        TAILQ_REMOVE(&target->travelling, operation, link);
        post_letters(operation, done, completion == ORIEL_COMPLETE_AT_WAIT);
        oriel_supply_give(&supply, operation);
    }
    if (target->is_busy && TAILQ_EMPTY(&target->borrowing) && TAILQ_EMPTY(&target->travelling)) {
        LIST_REMOVE(target, busy_link);
        target->is_busy = false;
    }
}

/* A thread's call also vouches for the operations that another thread's has completed before it. So
 * each takes over the clock of the last. A request that has outlived its window has only `serials`.
 */
static void begin_completing(oriel_window_t *window)
{
    oriel_spin_lock(&window->completing);
    oriel_threads_acquire((uintptr_t)window);
}

static void end_completing(oriel_window_t *window)
{
    oriel_threads_release((uintptr_t)window);
    oriel_threads_release((uintptr_t)&serials);
    oriel_spin_unlock(&window->completing);
}

uint64_t oriel_pending_last(void)
{
    return oriel_load_field(serials);
}

void oriel_pending_complete(oriel_window_t *window, int rank, oriel_completion_t completion,
                            uint64_t last)
{
    begin_completing(window);
    oriel_race_lock();
    oriel_mail_receive();
    oriel_moment_t done = oriel_clock_tick();
    if (rank != ORIEL_ALL_TARGETS) {
        complete_target(&window->targets[rank], completion, last, done);
    } else {
        for (oriel_target_t *each, *next = LIST_FIRST(&window->busy); (each = next) != NULL;) {
            next = LIST_NEXT(each, busy_link);
            complete_target(each, completion, last, done);
        }
    }
    oriel_race_unlock();
    end_completing(window);
}

static void acquire_fetched(oriel_window_t *window)
{
    oriel_cell_t cells[ORIEL_CELLS_AT_ONCE + ORIEL_MOST_FLAGS + 1];
    for (int count = 1; count > 0;) {
        count = 0;
        oriel_race_lock();
        for (oriel_operation_t *operation;
             count < ORIEL_CELLS_AT_ONCE && (operation = TAILQ_FIRST(&window->fetched)) != NULL;) {
            TAILQ_REMOVE(&window->fetched, operation, link);
            count +=
                oriel_flags_cells(window, operation->rank, operation->flags, false, cells + count);
            oriel_supply_give(&supply, operation);
        }
        oriel_race_unlock();
        oriel_cells_acquire(cells, count);
    }
}

void oriel_pending_settle(oriel_window_t *window)
{
    begin_completing(window);
    acquire_fetched(window);
    end_completing(window);
    oriel_mail_send_if_many();
}

uint64_t oriel_pending_ticket(const oriel_operation_t *operation)
{
    return operation->serial * MOST_OPERATIONS +
           (uint64_t)(operation - (const oriel_operation_t *)supply.objects);
}

void oriel_pending_redeem(uint64_t ticket)
{
    oriel_race_lock();
    oriel_operation_t *operation = (oriel_operation_t *)supply.objects + ticket % MOST_OPERATIONS;
    oriel_window_t *window =
        operation->serial == ticket / MOST_OPERATIONS ? operation->window : NULL;
    oriel_race_unlock();
    if (window == NULL) {
        oriel_threads_acquire((uintptr_t)&serials);
        return;
    }
    begin_completing(window);
    oriel_race_lock();
    if (operation->serial == ticket / MOST_OPERATIONS)
        complete_locally(operation, oriel_clock_tick());
    oriel_race_unlock();
    acquire_fetched(window);
    end_completing(window);
    oriel_mail_send_if_many();
}
