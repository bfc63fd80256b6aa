/* Locks and flushes. A lock comes after the unlocks that it conflicts with, and after no other. */
#include "job/places.h"
#include "job/polls.h"
#include "job/shadow.h"
#include "layer/call.h"
#include "layer/entries.h"
#include "layer/pending.h"
#include "layer/sync.h"
#include "race/lock.h"
#include "race/snapshots.h"

/* An epoch also counts as a touch of an address that stands for its lock: a write if the lock is
 * exclusive, or else a read. Two that race show a false MPI_MODE_NOCHECK. */
static void begin_epoch(oriel_window_t *window, oriel_letter_t *lock, bool is_exclusive, int mode)
{
    oriel_touch_t touch = (mode & ORIEL_MODE_NOCHECK ? oriel_touch_by_call : oriel_touch_by_caller)(
        ORIEL_ROLE_LOCK, window->exposure.id);
    touch.rows = (oriel_vector_t){INT64_MIN / 2 + (int64_t)window->exposure.id, 1, 1, 1};
    touch.writes = is_exclusive;
    touch.is_nocheck = mode & ORIEL_MODE_NOCHECK;
    oriel_sync_note(window, 0);
    oriel_race_lock();
    lock->snapshot = oriel_memory_begin_operation();
    touch.begun = oriel_clock_now();
    lock->touch = touch;
    oriel_race_unlock();
}

static void end_epoch(oriel_window_t *window, oriel_letter_t *lock, int first, int end)
{
    oriel_sync_note(window, 0);
    oriel_race_lock();
    lock->touch.done = oriel_clock_now();
    bool is_known = lock->touch.window != 0 && oriel_snapshot_clock(lock->snapshot) != NULL;
    for (int rank = first; is_known && rank < end; rank++) {
        oriel_letter_t *letter = oriel_letter_new();
        if (letter != NULL) {
            *letter = *lock;
            letter->owner = window->targets[rank].owner;
            oriel_letter_post(letter);
        }
    }
    lock->touch.window = 0;
    oriel_race_unlock();
}

oriel_status_t oriel_check_Win_lock(oriel_dev_win_t *win, oriel_lock_kind_t kind, int rank,
                                    int mode)
{
    ORIEL_ENTER("MPI_Win_lock");
    oriel_window_t *window = oriel_window_find(win);
    oriel_status_t status = oriel_inner.MPID_Win_lock(win, kind, rank, mode);
    if (window == NULL || status != ORIEL_OK)
        return status;
    bool is_exclusive = kind == ORIEL_LOCK_EXCLUSIVE;
    oriel_cell_t cells[] = {oriel_window_cell(window, rank, ORIEL_FOR_EXCLUSIVE_LOCK, 0),
                            oriel_window_cell(window, rank, ORIEL_FOR_SHARED_LOCK, 0),
                            oriel_window_cell(window, 0, ORIEL_FOR_LOCK_ALL, 0)};
    if ((mode & ORIEL_MODE_NOCHECK) == 0)
        oriel_cells_acquire(cells, is_exclusive ? 3 : 1);
    begin_epoch(window, &window->targets[rank].lock, is_exclusive, mode);
    return status;
}

oriel_status_t oriel_check_Win_unlock(oriel_dev_win_t *win, int rank)
{
    ORIEL_ENTER("MPI_Win_unlock");
    oriel_window_t *window = oriel_window_find(win);
    if (window == NULL)
        return oriel_inner.MPID_Win_unlock(win, rank);
    oriel_letter_t *lock = &window->targets[rank].lock;
    bool is_exclusive = lock->touch.writes;
    oriel_cell_t cells[] = {
        oriel_window_cell(window, rank,
                          is_exclusive ? ORIEL_FOR_EXCLUSIVE_LOCK : ORIEL_FOR_SHARED_LOCK, 0),
        oriel_window_cell(window, 0, ORIEL_FOR_ANY_EXCLUSIVE_LOCK, 0)};
    oriel_pending_complete(window, rank, ORIEL_COMPLETE_FULLY, UINT64_MAX);
    end_epoch(window, lock, rank, rank + 1);
    if (!lock->touch.is_nocheck)
        oriel_cells_release(cells, is_exclusive ? 2 : 1);
    oriel_status_t status = oriel_inner.MPID_Win_unlock(win, rank);
    oriel_pending_settle(window);
    return status;
}

oriel_status_t oriel_check_Win_lock_all(oriel_dev_win_t *win, int mode)
{
    ORIEL_ENTER("MPI_Win_lock_all");
    oriel_window_t *window = oriel_window_find(win);
    oriel_status_t status = oriel_inner.MPID_Win_lock_all(win, mode);
    if (window == NULL || status != ORIEL_OK)
        return status;
    oriel_cell_t cell = oriel_window_cell(window, 0, ORIEL_FOR_ANY_EXCLUSIVE_LOCK, 0);
    if ((mode & ORIEL_MODE_NOCHECK) == 0)
        oriel_cells_acquire(&cell, 1);
    begin_epoch(window, &window->lock_all, false, mode);
    return status;
}

oriel_status_t oriel_check_Win_unlock_all(oriel_dev_win_t *win)
{
    ORIEL_ENTER("MPI_Win_unlock_all");
    oriel_window_t *window = oriel_window_find(win);
    if (window == NULL)
        return oriel_inner.MPID_Win_unlock_all(win);
    oriel_cell_t cell = oriel_window_cell(window, 0, ORIEL_FOR_LOCK_ALL, 0);
    oriel_pending_complete(window, ORIEL_ALL_TARGETS, ORIEL_COMPLETE_FULLY, UINT64_MAX);
    end_epoch(window, &window->lock_all, 0, window->size);
    if (!window->lock_all.touch.is_nocheck)
        oriel_cells_release(&cell, 1);
    oriel_status_t status = oriel_inner.MPID_Win_unlock_all(win);
    oriel_pending_settle(window);
    return status;
}

static void complete_flushed(const oriel_dev_win_t *win, int rank, oriel_completion_t completion,
                             uint64_t last)
{
    oriel_window_t *window = oriel_window_find(win);
    if (window != NULL) {
        oriel_sync_note(window, 0);
        oriel_pending_complete(window, rank, completion, last);
        oriel_pending_settle(window);
    }
}

#define DEFINE_FLUSH(name, parameters, arguments, rank, completion)                                \
    oriel_status_t oriel_check_##name parameters                                                   \
    {                                                                                              \
        ORIEL_ENTER("MPI_" #name);                                                                 \
        uint64_t last = oriel_pending_last();                                                      \
        oriel_status_t status = oriel_inner.MPID_##name arguments;                                 \
        if (status != ORIEL_DECLINED)                                                              \
            complete_flushed(win, rank, ORIEL_COMPLETE_##completion, last);                        \
        return status;                                                                             \
    }

/* clang-format off */
DEFINE_FLUSH(Win_flush, (oriel_dev_win_t *win, int rank), (win, rank), rank, FULLY)
DEFINE_FLUSH(Win_flush_local, (oriel_dev_win_t *win, int rank), (win, rank), rank, LOCALLY)
DEFINE_FLUSH(Win_flush_all, (oriel_dev_win_t *win), (win), ORIEL_ALL_TARGETS, FULLY)
DEFINE_FLUSH(Win_flush_local_all, (oriel_dev_win_t *win), (win), ORIEL_ALL_TARGETS, LOCALLY)
DEFINE_FLUSH(Win_drain, (oriel_dev_win_t *win), (win), ORIEL_ALL_TARGETS, FULLY)
/* clang-format on */

oriel_status_t oriel_check_Win_sync(oriel_dev_win_t *win)
{
    ORIEL_ENTER("MPI_Win_sync");
    oriel_window_t *window = oriel_window_find(win);
    oriel_status_t status = oriel_inner.MPID_Win_sync(win);
    if (window != NULL) {
        /* Ranks may pass flags through shared memory by loads and stores, with this call between.
         */
        oriel_cell_t cell = oriel_window_cell(window, 0, ORIEL_FOR_SYNC, 0);
        if (window->is_shared) {
            oriel_cells_release(&cell, 1);
            oriel_cells_acquire(&cell, 1);
        }
        oriel_sync_note(window, 0);
        oriel_polls_note_sync(oriel_window_cell(window, window->rank, ORIEL_FOR_ANY_ACCUMULATE, 0));
    }
    return status;
}
