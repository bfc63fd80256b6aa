/* Puts, gets and accumulates. Each becomes letters for its target and loans of its buffers. */
#include "job/places.h"
#include "job/shadow.h"
#include "layer/call.h"
#include "layer/entries.h"
#include "layer/pending.h"
#include "layer/tickets.h"
#include "order/threads.h"
#include "race/lock.h"
#include "watch/watch.h"

typedef enum verb { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP } verb_t;

enum { LONGEST_ANNOUNCED_RUN = 8 };

/* A copy of the call, since the device may change its arguments. */
typedef struct call {
    verb_t verb;
    oriel_access_t access;
    const int *counter; /* NULL unless it is notified */
    oriel_window_t *window;
    oriel_target_t *target;
    int64_t address;
    bool sends, fetches;
    oriel_flags_t flags;
    oriel_moment_t announced; /* if it has released a flag or a counter */
} call_t;

static oriel_status_t call_device(verb_t verb, oriel_dev_win_t *win, oriel_access_t *access,
                                  const int *counter)
{
    __typeof__(oriel_inner.MPID_Put) plain[] = {
        oriel_inner.MPID_Put,          oriel_inner.MPID_Get,
        oriel_inner.MPID_Accumulate,   oriel_inner.MPID_Get_accumulate,
        oriel_inner.MPID_Fetch_and_op, oriel_inner.MPID_Compare_and_swap};
    __typeof__(oriel_inner.MPID_Put_notify) notified[] = {
        oriel_inner.MPID_Put_notify, oriel_inner.MPID_Get_notify,
        oriel_inner.MPID_Accumulate_notify, oriel_inner.MPID_Get_accumulate_notify};
    return counter != NULL ? notified[verb](win, access, *counter) : plain[verb](win, access);
}

static void read_call(call_t *call)
{
    const oriel_access_t *access = &call->access;
    call->target = &call->window->targets[access->rank];
    if (access->bytes == 0)
        return;
    call->address = (int64_t)((uint64_t)call->target->base +
                              (uint64_t)access->disp * (uint64_t)call->target->unit);
    call->fetches = call->verb == GET || call->verb >= GET_ACCUMULATE;
    call->sends = call->verb == PUT || call->verb == COMPARE_AND_SWAP ||
                  (call->verb != GET && access->op != ORIEL_OP_NO_OP);
    if (call->verb >= ACCUMULATE) {
        int size = oriel_type_sizes[access->type];
        bool is_short = access->target.layout == NULL && access->bytes <= ORIEL_MOST_FLAGS * size;
        call->flags =
            (oriel_flags_t){call->address, size, is_short ? (int)access->bytes / size : 0};
    }
}

/* Returns how many accumulates to this target came just before this one. */
static int continue_run(call_t *call)
{
    struct oriel_run *run = &call->target->run;
    oriel_race_lock();
    if (run->thread != &oriel_thread || run->news != oriel_clock_news())
        *run = (struct oriel_run){&oriel_thread, oriel_clock_news(), 0, {0, 0}};
    int length = run->length;
    if (length <= LONGEST_ANNOUNCED_RUN) {
        run->announced = call->announced;
        run->length++;
    }
    call->announced = run->announced;
    oriel_race_unlock();
    return length;
}

/* Whoever sees the flag or the counter change must find this thread's clock there already. That
 * takes a round trip, so a run of accumulates soon releases once for all flags, as a long one does.
 */
static void announce(call_t *call)
{
    oriel_cell_t cells[ORIEL_MOST_FLAGS + 2];
    int count = 0, rank = call->access.rank;
    bool raises_flags = call->verb >= ACCUMULATE && call->sends;
    if (call->counter != NULL) {
        call->announced = oriel_clock_tick();
        cells[count++] =
            oriel_window_cell(call->window, rank, ORIEL_FOR_COUNTER, (uint64_t)*call->counter);
    } else if (raises_flags) {
        call->announced = oriel_clock_now();
    }
    int earlier = raises_flags && call->counter == NULL ? continue_run(call) : 0;
    oriel_flags_t flags = earlier < LONGEST_ANNOUNCED_RUN ? call->flags : (oriel_flags_t){0};
    if (raises_flags && earlier <= LONGEST_ANNOUNCED_RUN)
        count += oriel_flags_cells(call->window, rank, flags, true, cells + count);
    if (count > 0)
        oriel_cells_release(cells, count);
}

typedef struct plan {
    oriel_operation_t *operation;
    oriel_touch_t touch;
    uint64_t snapshot;
} plan_t;

/* Gives the next rows of a walk of `*left` bytes, or false at its end. */
static bool next_rows(oriel_cursor_t *cursor, int64_t *left, oriel_vector_t *rows)
{
    int64_t taken = *left > 0 ? oriel_cursor_take(cursor, 1, *left, rows) : 0;
    *left -= taken;
    if (taken > 0)
        *rows = oriel_rows_normalize(*rows);
    return taken > 0;
}

static void write_letters(const call_t *call, const plan_t *plan)
{
    oriel_letter_t letter = {NULL, plan->touch, plan->snapshot, call->target->owner}, *copy;
    oriel_touch_t *touch = &letter.touch;
    touch->role = ORIEL_ROLE_TARGET;
    touch->writes = call->sends;
    if (call->verb >= ACCUMULATE) {
        touch->type = (uint8_t)call->access.type;
        touch->fetches = call->fetches;
        touch->is_flag = call->sends && call->flags.count > 0;
    }
    touch->is_notified = call->counter != NULL;
    if (touch->is_flag || touch->is_notified)
        touch->begun = call->announced;
    if (touch->is_notified)
        touch->done = call->announced;
    oriel_cursor_t cursor;
    oriel_cursor_open(&cursor, &call->access.target, call->address, call->access.bytes);
    for (int64_t left = call->access.bytes;
         next_rows(&cursor, &left, &touch->rows) && (copy = oriel_letter_new()) != NULL;) {
        *copy = letter;
        if (touch->is_notified) {
            oriel_letter_post(copy);
        } else {
            copy->next = plan->operation->letters;
            plan->operation->letters = copy;
        }
    }
}

static void borrow(const call_t *call, const plan_t *plan, oriel_buffer_t buffer, bool writes)
{
    /* It may be a GPU's memory. And the result may be put over the origin, as programs often do. */
    bool is_readable = oriel_load_field(*oriel_shim->buffer_guard) == 0 &&
                       !(call->fetches && buffer.address == call->access.result.address);
    oriel_touch_t touch = plan->touch;
    touch.role = ORIEL_ROLE_BUFFER;
    touch.writes = writes;
    oriel_cursor_t cursor;
    oriel_cursor_open(&cursor, &buffer, oriel_address(buffer.address), call->access.bytes);
    for (int64_t left = call->access.bytes; next_rows(&cursor, &left, &touch.rows);)
        oriel_loan_begin(&touch, plan->snapshot, is_readable, &plan->operation->loans);
}

/* Returns its ticket, or 0. */
static uint64_t record(const call_t *call)
{
    const oriel_window_t *window = call->window;
    const oriel_target_t *target = call->target;
    plan_t plan = {.touch = oriel_touch_by_call(ORIEL_ROLE_TARGET, window->exposure.id)};
    bool is_fenced =
        !target->is_started && target->lock.touch.window == 0 && window->lock_all.touch.window == 0;
    uint64_t ticket = 0;
    oriel_race_lock();
    plan.operation = oriel_pending_add(call->window, call->access.rank);
    if (plan.operation != NULL) {
        oriel_mail_receive();
        plan.snapshot = oriel_memory_begin_operation();
        plan.touch.begun = oriel_clock_now();
        plan.touch.done.time = ORIEL_NEVER;
        plan.touch.operation = plan.operation->serial;
        plan.touch.fences = is_fenced ? window->fences : 0;
        plan.operation->has_result = call->fetches;
        plan.operation->fetches_flags = call->verb >= GET_ACCUMULATE;
        plan.operation->flags = call->flags;
        write_letters(call, &plan);
        if (call->sends)
            borrow(call, &plan, call->access.origin, false);
        if (call->verb == COMPARE_AND_SWAP)
            borrow(call, &plan, (oriel_buffer_t){.address = (void *)call->access.compare}, false);
        if (call->fetches)
            borrow(call, &plan, call->access.result, true);
        ticket = oriel_pending_ticket(plan.operation);
    }
    oriel_race_unlock();
    return ticket;
}

/* The device has waited for it. Each thread acquires it once in an epoch. */
static void acquire_post(const call_t *call)
{
    oriel_cell_t post = oriel_window_cell(call->window, call->access.rank, ORIEL_FOR_POST, 0);
    const void *thread = &oriel_thread;
    if (__atomic_exchange_n(&call->target->post_seen_by, thread, __ATOMIC_RELAXED) != thread)
        oriel_cells_acquire(&post, 1);
}

/* Without a record of a fetch, the order that it gives has to be taken now. */
static void acquire_unrecorded(const call_t *call, oriel_dev_win_t *win)
{
    oriel_cell_t cells[ORIEL_MOST_FLAGS + 1];
    oriel_inner.MPID_Win_drain(win);
    oriel_cells_acquire(
        cells, oriel_flags_cells(call->window, call->access.rank, call->flags, false, cells));
}

/* The shim may make two operations of one call. It has waited for the first, whose ticket is left.
 */
static void redeem_shims_request(void)
{
    bool is_finished;
    uint64_t ticket = oriel_ticket_take(&is_finished);
    if (ticket != 0)
        oriel_ticket_redeem(ticket);
}

static oriel_status_t operate(const char *routine, verb_t verb, oriel_dev_win_t *win,
                              oriel_access_t *access, const int *counter)
{
    ORIEL_ENTER(routine);
    call_t call = {.verb = verb, .access = *access, .counter = counter};
    call.window = oriel_window_find(win);
    if (call.window == NULL)
        return call_device(verb, win, access, counter);
    redeem_shims_request();
    read_call(&call);
    announce(&call);
    oriel_status_t status = call_device(verb, win, access, counter);
    if (oriel_threads_are_many()) /* the others may be about to touch what the device has opened */
        oriel_watch_arm_if_due();
    if (status != ORIEL_OK || call.access.bytes == 0)
        return status;
    if (call.target->is_started)
        acquire_post(&call);
    /* The messages that order a callback's operations are not seen. */
    uint64_t ticket = oriel_thread.is_in_callback ? 0 : record(&call);
    if (ticket == 0 && verb >= GET_ACCUMULATE)
        acquire_unrecorded(&call, win);
    /* Only a call that calls/ has seen can hand the ticket to the program's request. */
    if (ticket != 0 && call.access.request != NULL && is_outermost)
        oriel_pending_redeem(ticket);
    else if (call.access.request != NULL)
        oriel_ticket_offer(ticket, *call.access.request == NULL);
    oriel_mail_send_if_many();
    return status;
}

#define DEFINE_OPERATION(name, verb)                                                               \
    oriel_status_t oriel_check_##name(oriel_dev_win_t *win, oriel_access_t *access)                \
    {                                                                                              \
        return operate("MPI_" #name, verb, win, access, NULL);                                     \
    }

#define DEFINE_WITH_NOTIFIED(name, verb)                                                           \
    DEFINE_OPERATION(name, verb)                                                                   \
    oriel_status_t oriel_check_##name##_notify(oriel_dev_win_t *win, oriel_access_t *access,       \
                                               int index)                                          \
    {                                                                                              \
        return operate("MPIX_" #name "_notify", verb, win, access, &index);                        \
    }

DEFINE_WITH_NOTIFIED(Put, PUT)
DEFINE_WITH_NOTIFIED(Get, GET)
DEFINE_WITH_NOTIFIED(Accumulate, ACCUMULATE)
DEFINE_WITH_NOTIFIED(Get_accumulate, GET_ACCUMULATE)
DEFINE_OPERATION(Fetch_and_op, FETCH_AND_OP)
DEFINE_OPERATION(Compare_and_swap, COMPARE_AND_SWAP)
