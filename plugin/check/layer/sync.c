#include "layer/sync.h"

#include "job/places.h"
#include "layer/pending.h"
#include "race/findings.h"
#include "race/lock.h"

void oriel_sync_note(oriel_window_t *window, int mode)
{
    oriel_touch_t call = {0}, *store = &window->exposure.last_store;
    if (mode & ORIEL_MODE_NOSTORE)
        call = oriel_touch_by_call(ORIEL_ROLE_TARGET, window->exposure.id);
    oriel_race_lock();
    if (call.window != 0 && store->window != 0)
        oriel_findings_add(&(oriel_finding_t){ORIEL_FAULT_NOSTORE,
                                              {call, *store},
                                              store->rows.start,
                                              oriel_rows_end(&store->rows),
                                              false});
    store->window = 0;
    oriel_race_unlock();
}

oriel_cell_t oriel_meeting_begin(oriel_window_t *window)
{
    oriel_cell_t cell = oriel_window_cell(window, 0, ORIEL_FOR_MEETING, window->meetings++);
    oriel_pending_complete(window, ORIEL_ALL_TARGETS, ORIEL_COMPLETE_FULLY, UINT64_MAX);
    oriel_cells_release(&cell, 1);
    return cell;
}

void oriel_meeting_end(oriel_window_t *window, oriel_cell_t cell)
{
    oriel_cells_acquire(&cell, 1);
    oriel_pending_settle(window);
    oriel_race_lock();
    oriel_mail_receive();
    oriel_race_unlock();
}
