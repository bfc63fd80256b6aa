#include "report/record.h"

const char *oriel_record_assertion(const oriel_record_t *record)
{
    static const char *const names[] = {[ORIEL_FAULT_NOSTORE] = "MPI_MODE_NOSTORE",
                                        [ORIEL_FAULT_NOPUT] = "MPI_MODE_NOPUT",
                                        [ORIEL_FAULT_NOPRECEDE] = "MPI_MODE_NOPRECEDE",
                                        [ORIEL_FAULT_NOCHECK] = "MPI_MODE_NOCHECK",
                                        [ORIEL_FAULT_NEVER_FREED] = NULL};
    return names[record->finding.fault];
}

static const char *order_operation(const oriel_touch_t *operation, const oriel_touch_t *other,
                                   bool lacks_only_completion)
{
    bool is_one_rank = operation->rank == other->rank;
    if (is_one_rank && operation->begun.slot != other->begun.slot)
        return "complete the operation, and then synchronize the two threads, as by a barrier or a "
               "mutex";
    if (operation->fences != 0)
        return "put an MPI_Win_fence between them";
    if (is_one_rank && operation->role == ORIEL_ROLE_BUFFER)
        return "complete the operation first, by MPI_Win_flush_local, a wait for its request or "
               "the end of its epoch";
    if (operation->awaits_wait || other->awaits_wait)
        return "put the target's MPI_Win_post or MPI_Win_wait between them";
    if (is_one_rank)
        return "put an MPI_Win_flush between them; a local flush does not complete a put or an "
               "accumulate at its target";
    if (operation->is_notified || other->is_notified)
        return "have the target read the notification counter between them";
    if (lacks_only_completion)
        return "the operation may still be under way, so complete it by MPI_Win_flush or "
               "MPI_Win_unlock before the two ranks synchronize";
    return "have the two ranks synchronize between them, as by a message, a barrier or exclusive "
           "locks, and complete an operation that comes first by MPI_Win_flush or MPI_Win_unlock";
}

const char *oriel_record_remedy(const oriel_record_t *record)
{
    const oriel_touch_t *a = &record->finding.touches[0], *b = &record->finding.touches[1];
    if (record->finding.fault == ORIEL_FAULT_NEVER_FREED)
        return "call MPI_Win_free before MPI_Finalize";
    if (!oriel_fault_is_race(record->finding.fault))
        return "drop the assertion";
    if (a->type != ORIEL_TYPE_COUNT && b->type != ORIEL_TYPE_COUNT)
        return "accumulates are atomic with each other only on the same elements of one type, so "
               "make these agree, or complete one before the other begins";
    bool is_swapped = oriel_touch_is_programs(a);
    return order_operation(is_swapped ? b : a, is_swapped ? a : b,
                           record->finding.lacks_only_completion);
}
