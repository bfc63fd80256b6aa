#include "layer/call.h"

#include "job/mail.h"
#include "job/polls.h"
#include "race/lock.h"
#include "report/report.h"
#include "watch/watch.h"

void oriel_call_begin(const char *routine, const void *caller, bool may_wait)
{
    oriel_thread.routine = routine;
    oriel_thread.caller = caller;
    oriel_watch_enter_call();
    if (oriel_check_is_on) {
        oriel_polls_note_call(may_wait);
        oriel_report_findings();
    }
}

void oriel_call_end(void)
{
    if (oriel_check_is_on) {
        oriel_race_lock();
        oriel_mail_receive();
        oriel_race_unlock();
        oriel_report_findings();
    } else {
        oriel_report_close();
    }
    oriel_thread.frame = NULL;
    oriel_watch_leave_call();
}

bool oriel_entry_begin(const char *routine)
{
    bool is_outermost = ++oriel_thread.depth == 1;
    if (is_outermost)
        oriel_call_begin(routine, NULL, false);
    return is_outermost;
}

void oriel_entry_end(const bool *is_outermost)
{
    if (*is_outermost)
        oriel_call_end();
    if (--oriel_thread.depth == 0)
        oriel_watch_arm_if_due();
}
