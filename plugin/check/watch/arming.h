/* When pages are closed, and for how many traps.
 *
 * A trap and its step cost as much as thousands of plain accesses. So by default the watch has a
 * budget: it earns from the time that the program spends outside MPI, and pays for its own. With no
 * credit left it pauses. A page that has had its share of traps stays open until the next arming.
 * *Hot* pages, which operations have reached, get more traps than others, and stay closed longer.
 */
#ifndef ORIEL_CHECK_WATCH_ARMING_H
#define ORIEL_CHECK_WATCH_ARMING_H

#include <stdbool.h>
#include <stdint.h>

void oriel_arming_start(bool samples);
/* The next arming opens every page, for good. */
void oriel_arming_stop(void);

/* As this thread's outermost call of MPI begins and ends. */
void oriel_arming_enter_call(void);
void oriel_arming_leave_call(void);
/* The time since then was a system call's, and earns nothing. */
void oriel_arming_discount(int64_t since);

/* A page has been opened that should be closed again. */
void oriel_arming_request(void);
/* The same, but no thread may be about to arm the watch, so the checker's own should. */
void oriel_arming_request_soon(void);
/* Whether arming now would close anything. */
bool oriel_arming_is_due(void);
bool oriel_arming_is_due_soon(void);

/* The rest have the same rules as pages.h. All but the last take the race lock. */

void oriel_arming_arm(void);

/* Whether a page that has had so many traps is to be closed again after this one. */
bool oriel_arming_wants_more(int64_t page, int traps);
void oriel_arming_close_again(int64_t page);

/* Opens every page, and closes none for a while. */
void oriel_arming_suspend(int64_t nanoseconds);

/* Pays for the time since a handler began. */
void oriel_arming_pay(int64_t since, bool has_stepped);

#endif
