#include "job/polls.h"

#include "job/cells.h"
#include "job/mail.h"
#include "race/lock.h"
#include "race/memory.h"

enum { LONGEST_POLL = 8 };

static ORIEL_PER_THREAD struct {
    oriel_cell_t cell;
    bool has_synced;   /* with no call since but those of a waiting loop; the cell is set */
    bool follows_sync; /* and has touched nothing since */
    bool has_polled;   /* by its last touch */
    /* Its last touch was entered as a poll, and is one if an MPI_Win_sync follows. */
    oriel_touch_t doubtful;
    uint64_t snapshot; /* of that touch, or 0 */
} own;

/* Needs the race lock. */
static void settle_doubt(bool is_poll)
{
    if (own.snapshot == 0)
        return;
    own.doubtful.is_poll = is_poll;
    if (is_poll)
        oriel_history_note_poll(own.doubtful.rows.start);
    else
        oriel_history_add(&own.doubtful, own.snapshot);
    own.snapshot = 0;
}

void oriel_polls_enter(oriel_touch_t *touch)
{
    oriel_race_lock();
    if (oriel_memory_matters(touch->rows.start, oriel_rows_end(&touch->rows))) {
        oriel_mail_receive();
        settle_doubt(false);
        if (own.has_polled)
            oriel_cells_acquire_own(own.cell);
        touch->is_poll = touch->role == ORIEL_ROLE_INSTRUCTION && !touch->writes &&
                         touch->rows.length <= LONGEST_POLL;
        uint64_t snapshot = oriel_memory_enter_own(touch);
        own.doubtful = *touch;
        own.snapshot = touch->is_poll ? snapshot : 0;
        own.has_polled = own.snapshot != 0 && own.follows_sync;
        own.follows_sync &= snapshot == 0;
        if (own.has_polled)
            settle_doubt(true);
    }
    oriel_race_unlock();
}

void oriel_polls_note_sync(oriel_cell_t cell)
{
    own.cell = cell;
    own.has_synced = own.follows_sync = true;
    oriel_cells_acquire_own(cell);
    oriel_race_lock();
    settle_doubt(true);
    oriel_race_unlock();
}

/* The watch may have missed the poll that succeeded. */
void oriel_polls_note_call(bool may_wait)
{
    if (own.has_synced)
        oriel_cells_acquire_own(own.cell);
    if (may_wait)
        return;
    own.has_synced = own.follows_sync = own.has_polled = false;
    if (own.snapshot != 0) {
        oriel_race_lock();
        settle_doubt(false);
        oriel_race_unlock();
    }
}
