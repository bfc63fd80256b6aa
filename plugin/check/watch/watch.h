/* The watch sees the program's own loads and stores of windows and of borrowed buffers.
 *
 * Arming it *closes* their pages, by mprotect. An access then faults. If it is the program's, the
 * handler enters it as a touch, opens the page, has the processor run that one instruction, and
 * closes the page again. If it is MPI's, the page stays open until the next arming. */
#ifndef ORIEL_CHECK_WATCH_WATCH_H
#define ORIEL_CHECK_WATCH_WATCH_H

#include <oriel/device.h>

/* Takes over the process's signals and system calls. It comes before MPI starts any thread. */
void oriel_watch_prepare(void);

/* The same for this thread. It does nothing before the above, or a second time. */
void oriel_watch_attach(void);

/* Collective. Pages are closed only between these two. */
void oriel_watch_start(const oriel_comm_t *job);
void oriel_watch_stop(void);

/* A forked child has no page closed, and must close none. */
void oriel_watch_forget(void);

/* As the outermost call of MPI begins and ends. The second sets oriel_thread.owes_arming. */
void oriel_watch_enter_call(void);
void oriel_watch_leave_call(void);

/* For a caller that is not assembly, and does not hold the race lock. */
void oriel_watch_arm_if_due(void);

/* For the checker's own thread to call often. */
void oriel_watch_serve(void);

#endif
