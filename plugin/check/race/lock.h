/* One lock guards all of this folder, and the operations that are pending.
 *
 * The handler of a fault takes it, in a thread that may hold any lock of the program's or of
 * malloc's. So whoever holds it must not allocate, communicate or call the C library's system
 * calls, and must have raised oriel_thread.depth. Nothing that it guards is malloc's, since that
 * may share a page with a window, and arming the watch would open the page again. */
#ifndef ORIEL_CHECK_RACE_LOCK_H
#define ORIEL_CHECK_RACE_LOCK_H

void oriel_race_lock(void);
void oriel_race_unlock(void);

#endif
