#include "proto/flush.h"

#include "progress/engine.h"
#include "proto/message.h"
#include "proto/select.h"

#include <stdlib.h>

enum { ON_STACK = 8, LAST = ORIEL_FLUSHED_PROTOS - 1 };

typedef struct entry {
    oriel_target_t *target;
    oriel_due_t due[ORIEL_FLUSHED_PROTOS];
} entry_t;

static bool has_error(oriel_target_t *target)
{
    return target->error.threads != 0 || !ucs_list_is_empty(&target->refused_requests);
}

ORIEL_INLINE bool is_idle(oriel_target_t *target, oriel_level_t level)
{
#pragma GCC unroll 2
    for (int i = 0; i <= LAST; i++) {
        const oriel_proto_t *proto = oriel_flushed_protos[i];
        if (oriel_state_of(&target->states, proto->owner) != NULL && !proto->is_idle(target, level))
            return false;
    }
    return !has_error(target);
}

static bool is_done(oriel_due_t due)
{
    return due.sequence == NULL || oriel_sequence_has_reached(due.sequence, due.number);
}

/* Flushes the protocols from `first` to `last` at each target, and returns whether it had to wait.
 */
ORIEL_INLINE bool flush_protocols(oriel_wait_t *wait, entry_t *entries, int count,
                                  oriel_flush_t *flush, int first, int last)
{
    bool must_wait = false;
    for (entry_t *entry = entries; entry < entries + count; entry++) {
        oriel_target_t *target = entry->target;
        oriel_fairlock_take(&target->lock);
        oriel_engine_lock();
        if (flush->notice != 0 && last == LAST)
            oriel_message_prepare(target);
#pragma GCC unroll 2
        for (int i = first; i <= last; i++) {
            const oriel_proto_t *proto = oriel_flushed_protos[i];
            bool is_used = oriel_state_of(&target->states, proto->owner) != NULL;
            entry->due[i] = is_used ? proto->flush(target, flush) : (oriel_due_t){0};
            must_wait |= !is_done(entry->due[i]);
        }
        oriel_engine_unlock();
        oriel_fairlock_release(&target->lock);
    }
    if (!must_wait)
        return false;
    /* While a reply crosses the network, the host's turn costs nothing. A card answers about as
     * soon as a turn ends. */
    if (last == LAST && !is_done(entries->due[LAST]) &&
        !oriel_target_is(entries->target, ORIEL_TARGET_SHM))
        oriel_config.host->progress();
    for (const entry_t *entry = entries; entry < entries + count; entry++)
#pragma GCC unroll 2
        for (int i = first; i <= last; i++)
            while (!is_done(entry->due[i]))
                oriel_wait_step(wait, i == LAST ? "a reply" : "transfers by rkey",
                                entry->target->rank);
    return true;
}

/* The threads whose refused operations this flush reports. */
ORIEL_INLINE uint64_t threads_to_report(const entry_t *entries, int count, oriel_level_t level)
{
    const oriel_dev_win_t *win = entries->target->win;
    if (win->flavor != ORIEL_DYNAMIC)
        return UINT64_MAX;
    uint64_t own = UINT64_C(1) << oriel_thread_number(win), had = 0;
    if (level == ORIEL_LEVEL_LOCAL)
        return own;
    uint64_t flushed = level == ORIEL_LEVEL_REMOTE ? own : UINT64_MAX;
    for (const entry_t *entry = entries; entry < entries + count; entry++)
        had |= atomic_fetch_and(&entry->target->unflushed_threads, ~flushed);
    return level == ORIEL_LEVEL_REMOTE && (had & own) != 0
               ? own
               : ~(UINT64_C(1) << ORIEL_THREAD_AWAITING);
}

static oriel_status_t report(oriel_target_t *target, uint64_t threads, oriel_status_t status)
{
    oriel_requests_give_up_errors(target, threads);
    uint64_t due = target->error.threads & threads;
    target->error.threads &= ~due;
    return due == 0 || status != ORIEL_OK ? status
                                          : oriel_range_error_fail(&target->error, target->rank);
}

ORIEL_INLINE oriel_status_t flush_entries(oriel_wait_t *wait, entry_t *entries, int count,
                                          oriel_flush_t flush)
{
    if (count == 0)
        return ORIEL_OK;
    uint64_t threads = threads_to_report(entries, count, flush.level);
    bool has_notice = flush.notice != 0, has_rdma = false, is_reading = false;
    for (int i = 0; has_notice && i < count; i++) {
        has_rdma |= oriel_target_is(entries[i].target, ORIEL_TARGET_RDMA);
        is_reading |= oriel_message_may_be_reading(entries[i].target);
    }
    /* A message can overtake what went by another protocol, and a notice must not. */
    if (has_rdma)
        flush_protocols(wait, entries, count, &flush, 0, LAST - 1);
    if (ORIEL_UNLIKELY(is_reading))
        flush_protocols(wait, entries, count, &(oriel_flush_t){ORIEL_LEVEL_LOCAL, 0, {0}}, LAST,
                        LAST);
    bool has_waited = flush_protocols(wait, entries, count, &flush, 0, LAST);
    while (has_notice && !oriel_completion_is_done(&flush.notices))
        oriel_wait_step(wait, "its notices to leave", -1);

    oriel_status_t status = ORIEL_OK;
    oriel_engine_lock();
    entries->target->win->stats.round_trips += has_waited;
    for (const entry_t *entry = entries; entry < entries + count; entry++) {
        if (ORIEL_UNLIKELY(has_error(entry->target)))
            status = report(entry->target, threads, status);
        if (is_idle(entry->target, ORIEL_LEVEL_REMOTE))
            oriel_target_clear_pending(entry->target);
    }
    oriel_engine_unlock();
    return status;
}

static oriel_status_t flush_many(oriel_wait_t *wait, entry_t *entries, int count,
                                 oriel_flush_t flush)
{
    return flush_entries(wait, entries, count, flush);
}

/* With one target and no notice, the loops and half of the steps fall away. */
oriel_status_t oriel_flush_target(oriel_wait_t *wait, oriel_target_t *target, oriel_level_t level)
{
    entry_t entry;
    entry.target = target;
    return flush_entries(wait, &entry, 1, (oriel_flush_t){.level = level});
}

static entry_t *room_for(size_t count, entry_t *on_stack)
{
    return count <= ON_STACK ? on_stack : oriel_must(malloc(count * sizeof *on_stack));
}

oriel_status_t oriel_flush_targets(oriel_wait_t *wait, oriel_target_t *const *targets, int count,
                                   oriel_level_t level, unsigned notice)
{
    entry_t on_stack[ON_STACK], *entries = room_for((size_t)count, on_stack);
    for (int i = 0; i < count; i++)
        entries[i].target = targets[i];
    oriel_status_t status =
        flush_many(wait, entries, count, (oriel_flush_t){level, .notice = notice});
    if (entries != on_stack)
        free(entries);
    return status;
}

oriel_status_t oriel_flush_window(oriel_wait_t *wait, oriel_dev_win_t *win, oriel_level_t level)
{
    if (level != ORIEL_LEVEL_LOCAL && !oriel_load_field(win->views.has_pending))
        return ORIEL_OK;
    oriel_engine_lock();
    entry_t on_stack[ON_STACK], *entries = room_for(ucs_list_length(&win->pending), on_stack);
    int count = 0;
    oriel_target_t *target;
    ucs_list_for_each (target, &win->pending, pending) {
        if (level != ORIEL_LEVEL_LOCAL || !is_idle(target, level))
            entries[count++].target = target;
    }
    /* Not before it is all done: another thread's local flush must not return early. */
    if (count == 0)
        oriel_store_field(win->views.has_local_work, false);
    oriel_engine_unlock();
    oriel_status_t status = flush_many(wait, entries, count, (oriel_flush_t){.level = level});
    if (entries != on_stack)
        free(entries);
    return status;
}
