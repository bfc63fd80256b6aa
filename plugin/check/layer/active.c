/* Fences, and post, start, complete and wait. */
#include "job/places.h"
#include "job/shadow.h"
#include "layer/call.h"
#include "layer/entries.h"
#include "layer/pending.h"
#include "layer/sync.h"
#include "race/findings.h"
#include "race/lock.h"

/* The touch of this call if `mode` has the assertion, and otherwise one with no window. */
static oriel_touch_t asserting_call(const oriel_window_t *window, int mode, int assertion)
{
    return mode & assertion ? oriel_touch_by_call(ORIEL_ROLE_TARGET, window->exposure.id)
                            : (oriel_touch_t){0};
}

static void check_fence(oriel_window_t *window, int mode)
{
    oriel_touch_t no_precede = asserting_call(window, mode, ORIEL_MODE_NOPRECEDE), operation;
    oriel_touch_t no_put = asserting_call(window, mode, ORIEL_MODE_NOPUT);
    oriel_sync_note(window, mode);
    oriel_race_lock();
    if (no_precede.window != 0 && oriel_pending_find_any(window, &operation))
        oriel_findings_add(
            &(oriel_finding_t){ORIEL_FAULT_NOPRECEDE, {no_precede, operation}, 0, 0, false});
    window->fences += window->fences == UINT32_MAX ? 3 : 1; /* 0 stands for no fence */
    no_put.fences = window->fences;
    window->exposure.no_puts[window->fences % 2] = no_put;
    oriel_race_unlock();
}

oriel_status_t oriel_check_Win_fence(oriel_dev_win_t *win, int mode)
{
    ORIEL_ENTER("MPI_Win_fence");
    oriel_window_t *window = oriel_window_find(win);
    if (window == NULL)
        return oriel_inner.MPID_Win_fence(win, mode);
    check_fence(window, mode);
    oriel_cell_t cell = oriel_meeting_begin(window);
    oriel_status_t status = oriel_inner.MPID_Win_fence(win, mode);
    oriel_meeting_end(window, cell);
    return status;
}

oriel_status_t oriel_check_Win_post(oriel_dev_win_t *win, const int *ranks, int count, int mode)
{
    ORIEL_ENTER("MPI_Win_post");
    oriel_window_t *window = oriel_window_find(win);
    if (window != NULL) {
        oriel_touch_t no_put = asserting_call(window, mode, ORIEL_MODE_NOPUT);
        oriel_cell_t cell = oriel_window_cell(window, window->rank, ORIEL_FOR_POST, 0);
        oriel_sync_note(window, mode);
        oriel_race_lock();
        window->exposure.no_puts[ORIEL_NO_PUT_OF_POST] = no_put;
        oriel_race_unlock();
        oriel_cells_release(&cell, 1);
    }
    return oriel_inner.MPID_Win_post(win, ranks, count, mode);
}

/* It need not wait for the posts, so it gives no order. An operation does. */
oriel_status_t oriel_check_Win_start(oriel_dev_win_t *win, const int *ranks, int count, int mode)
{
    ORIEL_ENTER("MPI_Win_start");
    oriel_window_t *window = oriel_window_find(win);
    oriel_status_t status = oriel_inner.MPID_Win_start(win, ranks, count, mode);
    for (int i = 0; window != NULL && status == ORIEL_OK && i < count; i++) {
        window->targets[ranks[i]].is_started = true;
        window->targets[ranks[i]].post_seen_by = NULL;
    }
    return status;
}

static void release_started(oriel_window_t *window)
{
    oriel_cell_t cells[ORIEL_CELLS_AT_ONCE];
    int count = 0;
    for (int rank = 0; rank < window->size; rank++) {
        if (window->targets[rank].is_started)
            cells[count++] = oriel_window_cell(window, rank, ORIEL_FOR_COMPLETE, 0);
        window->targets[rank].is_started = false;
        if (count == ORIEL_CELLS_AT_ONCE || rank == window->size - 1) {
            oriel_cells_release(cells, count);
            count = 0;
        }
    }
}

oriel_status_t oriel_check_Win_complete(oriel_dev_win_t *win)
{
    ORIEL_ENTER("MPI_Win_complete");
    oriel_window_t *window = oriel_window_find(win);
    if (window == NULL)
        return oriel_inner.MPID_Win_complete(win);
    oriel_sync_note(window, 0);
    oriel_pending_complete(window, ORIEL_ALL_TARGETS, ORIEL_COMPLETE_AT_WAIT, UINT64_MAX);
    release_started(window);
    oriel_status_t status = oriel_inner.MPID_Win_complete(win);
    oriel_pending_settle(window);
    return status;
}

/* The origins sent their letters before they completed. */
static void end_exposure(oriel_dev_win_t *win)
{
    oriel_window_t *window = oriel_window_find(win);
    if (window == NULL)
        return;
    oriel_cell_t cell = oriel_window_cell(window, window->rank, ORIEL_FOR_COMPLETE, 0);
    oriel_cells_acquire(&cell, 1);
    oriel_sync_note(window, 0);
    oriel_race_lock();
    oriel_mail_receive();
    oriel_history_end_exposure(window->exposure.id, oriel_clock_tick());
    oriel_race_unlock();
}

oriel_status_t oriel_check_Win_wait(oriel_dev_win_t *win)
{
    ORIEL_ENTER("MPI_Win_wait");
    oriel_status_t status = oriel_inner.MPID_Win_wait(win);
    end_exposure(win);
    return status;
}

oriel_status_t oriel_check_Win_test(oriel_dev_win_t *win, bool *finished)
{
    ORIEL_ENTER("MPI_Win_test");
    oriel_status_t status = oriel_inner.MPID_Win_test(win, finished);
    if (status != ORIEL_OK || *finished)
        end_exposure(win);
    return status;
}
