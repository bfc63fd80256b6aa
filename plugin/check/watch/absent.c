/* The watch, for a processor whose instructions it cannot step through. */
#include "base/gaps.h"
#include "watch/watch.h"

void oriel_watch_prepare(void) {}

void oriel_watch_attach(void) {}

void oriel_watch_start(const oriel_comm_t *job)
{
    (void)job;
    oriel_gap_note(ORIEL_GAP_CANNOT_WATCH);
}

void oriel_watch_stop(void) {}

void oriel_watch_forget(void) {}

void oriel_watch_enter_call(void) {}

void oriel_watch_leave_call(void) {}

void oriel_watch_arm_if_due(void) {}

void oriel_watch_serve(void) {}
